"""Fetches single frames from anywhere in a video, decoding as little as possible."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain, islice
from typing import Any, BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.reformatter import ColorRange

from ister.media.containers import open_container, origin_ms
from ister.media.facts import UnreadableError
from scanning.analysis.bars import Profile, measure

MAX_PACKETS_TO_KEYFRAME = 1500
MAX_PACKETS_TO_MOMENT = 600
SEEK_LEADS_MS = (0, 2_000, 12_000, 60_000, 300_000)


class Video:
    """The main video stream of an open container. Times count from the start of the file."""

    def __init__(self, container: InputContainer) -> None:
        streams = [
            stream
            for stream in container.streams.video
            if stream.codec_context and not stream.disposition & Disposition.attached_pic
        ]
        if not streams or not streams[0].width:
            raise UnreadableError("The file has no video that Ister can decode.")
        self._container = container
        self._stream = stream = streams[0]
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        # Each further thread would hold frames of its own and take a core from playback.
        stream.codec_context.thread_count = 1
        self._tick_ms = (stream.time_base or Fraction(1, 1000)) * 1000
        self._start_ms = origin_ms(container)
        self.index: int = stream.index
        self.width: int = stream.width
        self.height: int = stream.height
        self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self.duration_ms = (
            int(stream.duration * self._tick_ms) if stream.duration else self._container_ms()
        )

    def _container_ms(self) -> int:
        if self._container.duration:
            return self._container.duration // 1000
        # A recording that was never closed states no length.
        last = max((packet.pts or 0 for packet in self._packets()), default=0)
        return int(last * self._tick_ms) - self._start_ms

    def time_ms(self, frame: "av.VideoFrame | av.Packet[Any]") -> int:
        ticks = frame.dts if frame.pts is None else frame.pts
        return int((ticks or 0) * self._tick_ms) - self._start_ms

    def keyframes(self, moments_ms: list[int]) -> Iterator[av.VideoFrame]:
        """Yield the keyframe at each moment, each only once. Damaged ones are passed over."""
        decoder = self._stream.codec_context
        seen = set()
        for moment_ms in moments_ms:
            packet = next(self._packets_from_keyframe(moment_ms), None)
            if packet is None or (packet.pos, packet.pts) in seen:
                continue
            seen.add((packet.pos, packet.pts))
            try:
                # Draining gets the frame out without the packets that follow it.
                frames = decoder.decode(packet) or decoder.decode(None)
            except av.FFmpegError:
                continue
            if frames and not frames[0].is_corrupt:
                yield frames[0]

    def frame_at(self, moment_ms: int) -> av.VideoFrame | None:
        """Decode onward from the keyframe before the moment; past the end, give the last frame."""
        for lead_ms in SEEK_LEADS_MS:
            packets = self._packets_from_keyframe(moment_ms - lead_ms)
            first = next(packets, None)
            if first is not None and self.time_ms(first) <= moment_ms:
                break
        if first is None:
            return None
        frame = None
        for packet in chain([first], islice(packets, MAX_PACKETS_TO_MOMENT)):
            with suppress(av.FFmpegError):
                for frame in self._stream.codec_context.decode(packet):
                    if self.time_ms(frame) >= moment_ms:
                        return frame
        return frame

    def _packets_from_keyframe(self, moment_ms: int) -> Iterator["av.Packet[Any]"]:
        ticks = int((self._start_ms + moment_ms) / self._tick_ms)
        with suppress(av.FFmpegError):  # Where seeking fails, the next keyframe serves.
            self._container.seek(ticks, stream=self._stream)
        self._stream.codec_context.flush_buffers()
        packets = self._packets()
        # MPEG streams have no index, so a seek lands between keyframes.
        for packet in islice(packets, MAX_PACKETS_TO_KEYFRAME):
            if packet.is_keyframe:
                yield packet
                yield from packets

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        try:
            yield from self._container.demux(self._stream)
        except av.FFmpegError:
            return  # Damage ends this stretch, and not the whole file.


@contextmanager
def open_video(stream: BinaryIO) -> Iterator[Video]:
    with open_container(stream) as container:
        yield Video(container)


def profile_of(frame: av.VideoFrame) -> Profile:
    """Measure the luma plane in place."""
    if not frame.format.name.startswith("yuv") or not frame.format.is_planar:
        frame = frame.reformat(format="yuv420p", dst_color_range=ColorRange.MPEG, threads=1)
    plane, bit_depth = frame.planes[0], frame.format.components[0].bits
    sample = np.dtype("u1" if bit_depth == 8 else ">u2" if frame.format.is_big_endian else "<u2")
    luma = np.frombuffer(cast(bytes, plane), sample).reshape(plane.height, -1)[:, : plane.width]
    return measure(luma, bit_depth, full_range=frame.color_range == ColorRange.JPEG)
