"""Decodes short stretches of one audio track, wherever they lie in the file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Stream

from ister.media.containers import origin_ms
from ister.media.facts import UnreadableError
from scanning.analysis.segments.fingerprints import Samples, Sound

# After a seek, a decoder's first frames are wrong.
_WARM_UP_SECONDS = 0.08
# Without an index to tell, reading on beats seeking up to this far.
_READ_ON_SECONDS = 10
_BLOCK_SAMPLES = 1 << 16
# Timestamps are rounded by containers; only a larger step is a gap in the sound.
_GAP_SECONDS = 0.02
# As in a stereo downmix, so that 5.1 and stereo copies of a theme match.
_CHANNEL_WEIGHTS = {"FL": 0.5, "FR": 0.5, "FC": 0.71, "LFE": 0.0}
_OTHER_CHANNEL_WEIGHT = 0.35
_DOLBY_OPTIONS = {"downmix": "mono", "drc_scale": "0"}


def _mono(frame: av.AudioFrame) -> Samples:
    channels = frame.layout.channels
    if len(channels) == 1 and frame.format.name == "fltp":
        return np.frombuffer(cast(bytes, frame.planes[0]), np.float32, frame.samples)
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(-1, len(channels)).T
    scale = 1 if samples.dtype.kind == "f" else 2.0 ** (1 - frame.format.bits)
    weights = [_CHANNEL_WEIGHTS.get(channel.name, _OTHER_CHANNEL_WEIGHT) for channel in channels]
    mix = np.array(weights, np.float32) * np.float32(scale / (sum(weights) or 1))
    return np.einsum("c,cs->s", mix, samples.astype(np.float32, copy=False))


class TrackReader:
    """Reads stretches of an audio track. Times count from the start of the file."""

    def __init__(self, container: InputContainer, stream_index: int) -> None:
        tracks = container.streams.audio
        track = next((track for track in tracks if track.index == stream_index), None)
        if track is None or track.codec_context is None or track.time_base is None:
            raise UnreadableError("The audio track cannot be decoded.")
        self._container, self._track = container, track
        self._decoder = track.codec_context
        self._decoder.thread_count = 1
        if self._decoder.name in ("ac3", "eac3"):
            self._decoder.options = dict(_DOLBY_OPTIONS)
        for stream in container.streams:
            if stream.index != stream_index:
                stream.discard = Discard.all
        self._tick = float(track.time_base)
        self._origin = origin_ms(container) / 1000
        # Matroska's cues list pictures only; seeking by sound would read the file up to there.
        cued = "matroska" in container.format.name
        self._indexed: list[Stream] = [*container.streams.video[: int(cued)], track]
        self._position: float | None = None

    def read(self, start_ms: int, stop_ms: int) -> Sound | None:
        """Return exactly this stretch, with silence for what is absent; None if all of it is."""
        start, stop = self._origin + start_ms / 1000, self._origin + stop_ms / 1000
        sound, cursor = None, None
        for time, block in self._blocks(start - _WARM_UP_SECONDS, stop):
            rate = block.sample_rate
            sound = sound or Sound(np.zeros(round((stop - start) * rate), np.float32), rate)
            if rate != sound.rate:
                continue
            stamped = round((time - start) * rate)
            if cursor is None or abs(stamped - cursor) > _GAP_SECONDS * rate:
                cursor = stamped
            target = sound.samples[max(cursor, 0) : max(cursor + block.samples, 0)]
            target[:] = _mono(block)[max(-cursor, 0) :][: len(target)]
            cursor += block.samples
        return sound

    def _blocks(self, start: float, stop: float) -> Iterator[tuple[float, av.AudioFrame]]:
        """Join frames in C: handling each in NumPy would cost more than decoding it."""
        queue, time = av.AudioFifo(), start
        for frame in self._frames(start, stop):
            frame_time = time if frame.pts is None else frame.pts * self._tick
            frame.pts = None
            if not queue.samples:
                time = frame_time
            try:
                queue.write(frame)
            except ValueError:  # Broadcasts switch between stereo and 5.1.
                if block := queue.read():
                    yield time, block
                queue, time = av.AudioFifo(), frame_time
                queue.write(frame)
            if queue.samples >= _BLOCK_SAMPLES:
                block = cast(av.AudioFrame, queue.read())
                yield time, block
                time += block.samples / block.sample_rate
        if block := queue.read():
            yield time, block

    def _frames(self, start: float, stop: float) -> Iterator[av.AudioFrame]:
        first, last = start / self._tick, stop / self._tick
        # A damaged or truncated file has no sound from the fault on, until the next seek.
        with suppress(av.FFmpegError):
            self._go_to(start)
            self._decoder.flush_buffers()
            ticks = 0
            for packet in self._container.demux(self._track):
                if (pts := packet.pts) is not None:
                    ticks = pts
                if ticks + (packet.duration or 0) < first:
                    continue
                try:
                    yield from self._decoder.decode(packet)
                except av.InvalidDataError:
                    continue
                if ticks >= last:
                    self._position = ticks * self._tick
                    return

    def _go_to(self, time: float) -> None:
        time = max(time, self._origin)
        landings = {stream: _landing(stream, time) for stream in self._indexed}
        known = {stream: at for stream, at in landings.items() if at is not None}
        position, self._position = self._position, None
        if position is not None and position <= time:
            landing = known.get(self._indexed[0], time)
            if landing <= position or time - position < _READ_ON_SECONDS:
                return
        stream = self._indexed[0]
        if stream in known:
            stream = max(known, key=known.__getitem__)
        self._container.seek(int(time / (stream.time_base or 1)), stream=stream)


def _landing(stream: Stream, time: float) -> float | None:
    """Return where a seek would land, if the stream's index says."""
    entries, tick = stream.index_entries, float(stream.time_base or 1)
    found = entries.search_timestamp(int(time / tick))
    return entries[found].timestamp * tick if 0 <= found < len(entries) - 1 else None
