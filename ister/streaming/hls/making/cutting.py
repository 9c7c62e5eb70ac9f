"""A stretch of a file written as a file of its own, without loss."""

from collections.abc import Iterator
from fractions import Fraction
from typing import IO, Any

import av
from av import AudioFrame, AudioResampler
from av.container import InputContainer, OutputContainer

from ister.streaming.hls.making.reading import Reader, decode
from ister.streaming.hls.tasks import CutStretch


def write_stretch(container: InputContainer, task: CutStretch, file: IO[bytes]) -> None:
    outline = task.outline
    indexes = [one.index for one in (outline.picture, *outline.sounds) if one is not None]
    others = indexes if task.format == "matroska" else ()
    reader = Reader(container, indexes[0], others=others, span=outline.span)
    with av.open(file, "w", format=task.format) as output:
        if task.format == "flac":
            _encode_flac(reader, outline.duration_s, output)
        else:
            _copy(reader, output)


def _copy(reader: Reader, output: OutputContainer) -> None:
    """Copy packets. Video starts at the keyframe before the stretch."""
    copies = {}
    for stream in reader.streams:
        copies[stream.index] = copy = output.add_stream_from_template(stream, opaque=True)
        copy.metadata.update(stream.metadata)
        copy.disposition = stream.disposition
    zero_s = None
    for packet in reader.packets():
        stated = packet.dts if packet.pts is None else packet.pts
        if stated is None or (reader.stream.type == "audio" and reader.seconds(stated) < 0):
            continue
        if zero_s is None:
            zero_s = stated * packet.time_base
        shift = round(zero_s / packet.time_base)
        if packet.stream.type == "audio" and stated < shift:
            continue
        packet.pts = stated - shift
        packet.dts = None if packet.dts is None else packet.dts - shift
        packet.stream = copies[packet.stream.index]
        output.mux(packet)


def _encode_flac(reader: Reader, length_s: float, output: OutputContainer) -> None:
    """Encode lossless sound again, so that tracks meet at the exact sample."""
    source = reader.stream.codec_context
    form = "s16" if source.format.bytes <= 2 else "s32"
    stream: Any = output.add_stream("flac", source.sample_rate, layout=source.layout, format=form)
    for frame in _trimmed(reader, form, length_s):
        output.mux(stream.encode(frame))
    output.mux(stream.encode(None))


def _trimmed(reader: Reader, form: str, length_s: float) -> Iterator[AudioFrame]:
    rate, layout = reader.stream.sample_rate, reader.stream.layout
    resampler = AudioResampler(form, layout, rate)
    end, at = round(length_s * rate), None
    for decoded in decode(reader.stream, reader.packets()):
        if at is None:
            at = round(reader.seconds(decoded.pts or 0) * rate)
        for frame in resampler.resample(decoded):
            width = frame.format.bytes * layout.nb_channels
            first, last = max(0, -at), min(frame.samples, end - at)
            if first < last:
                kept = AudioFrame(format=form, layout=frame.layout, samples=last - first, align=1)
                kept.planes[0].update(bytes(frame.planes[0])[first * width : last * width])
                kept.sample_rate, kept.pts, kept.time_base = rate, at + first, Fraction(1, rate)
                yield kept
            at += frame.samples
