"""Which H.264 encoder this machine uses, and how large an encode it keeps up with."""

import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from cachetools import cached

from ister import config
from ister.jobs.decoders import core_count
from ister.streaming.forking import fork
from ister.streaming.hls.config import StreamingConfig
from ister.streaming.hls.h264 import HARDWARE, SOFTWARE, H264Encoder
from ister.streaming.hls.outline import Picture

logger = logging.getLogger(__name__)

TRIAL_TIMEOUT_S = 15
KEPT_AFTER_TRIAL_S = 30  # For the viewers whom a restart interrupted.
# A device that failed may only have been busy, as when all its sessions are taken.
REST_AFTER_FAILURE_S = 15 * 60
# What decoding and scaling a pixel of the source costs, beside encoding one in software.
DECODING_SHARE = 0.25
# Room for sound, for hard scenes and for filling the player's buffer.
HEADROOM = 1.25
# The speed of a small machine, for when even the software trial gave no figure.
_ASSUMED_PIXELS_PER_S = 30e6


@dataclass(slots=True)
class Machine:
    pixels_per_s: float  # In software, on all cores.
    hardware: H264Encoder | None = None
    refusals: dict[str, str] = field(default_factory=dict)  # Why, by the encoder's label.
    _resting_until: float = 0

    @property
    def encoder(self) -> H264Encoder:
        is_rested = time.monotonic() >= self._resting_until
        return self.hardware if self.hardware and is_rested else SOFTWARE

    def rest_hardware(self) -> None:
        self._resting_until = time.monotonic() + REST_AFTER_FAILURE_S

    def keeps_up(self, picture: Picture, size: tuple[int, int]) -> bool:
        """Return whether `picture` is encoded at `size` faster than it plays."""
        decoded = picture.stored_size[0] * picture.stored_size[1] * DECODING_SHARE
        encoded = size[0] * size[1] if self.encoder is SOFTWARE else 0
        return (decoded + encoded) * picture.frame_rate * HEADROOM <= self.pixels_per_s


@cached({}, condition=threading.Condition())
def this_machine() -> Machine:
    """Return the result of the trials, which run once in a process and take under a second."""
    return examine(HARDWARE if config.read(StreamingConfig).hardware_encoding else ())


def examine(candidates: Iterable[H264Encoder]) -> Machine:
    """Time the software encoder, and choose the first of `candidates` that passes its trial."""
    speed = _trial(SOFTWARE)
    machine = Machine(speed * core_count() if isinstance(speed, float) else _ASSUMED_PIXELS_PER_S)
    for encoder in candidates:
        result = _trial(encoder)
        if isinstance(result, float):
            logger.info("Video is encoded with %s", encoder.label)
            machine.hardware = encoder
            break
        if result is not None:
            machine.refusals[encoder.label] = result
    return machine


def _trial(encoder: H264Encoder) -> float | str | None:
    """Run a trial in a child process, because a driver may crash or hang."""
    try:
        process, ours = fork(_report, encoder, kept_s=KEPT_AFTER_TRIAL_S)
        with ours:
            if ours.poll(TRIAL_TIMEOUT_S):
                return ours.recv()
            process.kill()
            return "it stopped responding"
    except (EOFError, OSError):
        return "it crashed"


def _report(parent: Connection, encoder: H264Encoder) -> None:
    from ister.streaming.hls.making.trial import try_encoder

    result = try_encoder(encoder)
    with suppress(BrokenPipeError):  # The server stopped meanwhile.
        parent.send(result)
