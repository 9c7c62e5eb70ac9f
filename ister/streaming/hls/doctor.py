"""Checks that this machine can make streams."""

import shutil
from collections.abc import Iterator

from ister.checks import Finding, Level
from ister.streaming.cache import GIB, configured_cache
from ister.streaming.hls.machine import Machine, this_machine

_ENCODERS = ("libx264", "aac", "libmp3lame", "libopus")
_FILTERS = ("scale", "yadif", "transpose", "lut3d")
MIN_FREE_BYTES = GIB


def check_encoders() -> Iterator[Finding]:
    import av

    missing = [name for name in _ENCODERS if name not in av.codecs_available]
    missing += [name for name in _FILTERS if name not in av.filter.filters_available]
    if missing:
        remedy = "Install its published build: pip install --force-reinstall --only-binary av av"
        yield Finding(Level.ERROR, "encoders", f"PyAV lacks {', '.join(missing)}. {remedy}")
    else:
        yield Finding(Level.OK, "encoders", f"H.264, AAC, MP3 and Opus, from PyAV {av.__version__}")
        yield Finding(Level.OK, "video encoder", describe_choice(this_machine()))


def describe_choice(machine: Machine) -> str:
    if machine.hardware is not None:
        return f"{machine.hardware.label} ({machine.hardware.codec}), or software if it fails"
    refusals = (f"{label} is not used: {why}" for label, why in machine.refusals.items())
    return ". ".join(["Software (libx264)", *refusals])


def check_stream_cache() -> Iterator[Finding]:
    root = configured_cache().root
    free = shutil.disk_usage(root).free
    message = f"{free / GIB:.1f} GiB free in {root}"
    if free < MIN_FREE_BYTES:
        yield Finding(
            Level.WARNING, "stream cache", f"Only {message}. Free space, or streams stop."
        )
    else:
        yield Finding(Level.OK, "stream cache", message)


CHECKS = [check_encoders, check_stream_cache]
