"""A child process that encodes sound as one stream, as fast as its parent takes it."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

import av
from av.container import InputContainer

from ister.media.containers import open_container
from ister.media.facts import UnreadableError
from ister.storage.source import Source
from ister.streaming.audio_formats import STALL_S, Conversion
from ister.streaming.hls.making.audio import ENCODER_OPTIONS, sound_frames
from ister.streaming.hls.making.reading import Reader
from ister.streaming.hls.outline import AudioQuality

# The first chunk is small, so that playing starts at once. Each next one is twice as large.
FIRST_CHUNK_BYTES, MAX_CHUNK_BYTES = 2048, 32_768

# A Xing header would state a length, which is not known yet.
_MUXER_OPTIONS = {"mp3": {"write_xing": "0", "id3v2_version": "0"}}
# Without it, Opus goes over the bitrate on demanding music.
_CODEC_OPTIONS = {"aac": ENCODER_OPTIONS, "libopus": {"vbr": "constrained"}}


def send_converted(parent: Connection, source: Source, conversion: Conversion) -> None:
    """Send chunks, and then None or the error that ended them."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.alarm(STALL_S)
    ending: OSError | None = None
    try:
        with source.open() as stream, open_container(stream) as container:
            for chunk in _chunks(container, conversion):
                signal.alarm(0)  # A listener may pause for any time.
                parent.send(chunk)
                signal.alarm(STALL_S)
    except FileNotFoundError:
        ending = FileNotFoundError("The file is no longer there")
    except (OSError, UnreadableError) as error:
        ending = OSError(str(error))
    signal.alarm(0)
    with suppress(OSError):
        parent.send(ending)


def _chunks(container: InputContainer, conversion: Conversion) -> Iterator[bytes]:
    form = conversion.format
    # A tag reader gives a file's only sound the index 0, wherever FFmpeg has its cover.
    sounds = {sound.index: sound for sound in container.streams.audio if sound.codec_context}
    if not sounds:
        raise UnreadableError("The file holds no sound that can be decoded.")
    index = conversion.index if conversion.index in sounds else min(sounds)
    reader = Reader(container, index, span=conversion.span)
    layout, channels = ("mono", 1) if reader.stream.channels == 1 else ("stereo", 2)
    quality = AudioQuality(layout, channels, conversion.kbps * 1000)
    is_cd_rate = reader.stream.sample_rate % 11_025 == 0 and form.codec != "libopus"
    written, wanted = bytearray(), FIRST_CHUNK_BYTES
    sink: Any = SimpleNamespace(write=written.extend)
    options = {"flush_packets": "1", **_MUXER_OPTIONS.get(form.container, {})}
    with av.open(sink, "w", format=form.container, container_options=options) as output:
        stream: Any = output.add_stream(
            form.codec,
            44_100 if is_cd_rate else 48_000,
            _CODEC_OPTIONS.get(form.codec),
            layout=layout,
            bit_rate=quality.bit_rate,
        )
        for frame in chain(sound_frames(reader, quality), [None]):
            output.mux(stream.encode(frame))
            if len(written) >= wanted:
                yield bytes(written)
                written.clear()
                wanted = min(2 * wanted, MAX_CHUNK_BYTES)
    if written:
        yield bytes(written)
