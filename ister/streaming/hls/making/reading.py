"""Packets and frames of one stream from any position, in file time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, takewhile
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.stream import Discard

from ister.media.containers import format_of, main_video, origin_ms
from ister.media.facts import UnreadableError
from ister.media.restarts import RECORDING_FORMATS, evened, guide_of, seek_evened
from ister.streaming.hls.timeline import ROUNDING_S, WHOLE, Span

Packet: TypeAlias = "av.Packet[Any]"

# Reading this much from the start is quick, and more exact than a seek in some formats.
MIN_SEEK_S = 1
MAX_BAD_PACKETS_IN_A_ROW = 500
# In a recording a seek lands inside an audio frame, and times are wrong until the next stated one.
_REALIGNED_AFTER_S = 1


class Reader:
    """Follows one stream, and passes on the packets of `others` that come between its own."""

    def __init__(
        self,
        container: InputContainer,
        index: int,
        *,
        others: Iterable[int] = (),
        span: Span = WHOLE,
    ) -> None:
        self._container = container
        wanted = {index, *others}
        self._guide = guide_of(container) if span.restarts else None
        read = wanted if self._guide is None else {*wanted, self._guide.index}
        for stream in container.streams:
            stream.discard = Discard.default if stream.index in read else Discard.all
        self.streams = [container.streams[index] for index in sorted(wanted)]
        self.stream: Any = container.streams[index]
        self.origin_s = origin_ms(container) / 1000 + span.start_s
        self.span = span
        # AVI does not say when a reordered frame is shown.
        self.has_frame_times = format_of(container) != "avi"
        self._tick_s = float(self.stream.time_base or 1)
        self._moved = False

    def seconds(self, timestamp: int) -> float:
        return timestamp * self._tick_s - self.origin_s

    def time_of(self, packet: Packet) -> float | None:
        timestamp = packet.dts if packet.pts is None else packet.pts
        return None if timestamp is None else self.seconds(timestamp)

    def packets(self, start_s: float = 0) -> Iterator[Packet]:
        """Return the packets from a keyframe at or before `start_s`, or from the first."""
        if self.stream.type != "audio" or format_of(self._container) not in RECORDING_FORMATS:
            packets = self._packets(start_s)
        else:
            sure_s = start_s - _REALIGNED_AFTER_S
            packets = self._packets(start_s - 2 * _REALIGNED_AFTER_S)
            packets = dropwhile(lambda packet: (self.time_of(packet) or 0) < sure_s, packets)
        return packets if self.span.length_s is None else takewhile(self._is_in_span, packets)

    def _is_in_span(self, packet: Packet) -> bool:
        if packet.stream is not self.stream or self.span.length_s is None:
            return True
        return (self.time_of(packet) or 0) < self.span.length_s - ROUNDING_S

    def _packets(self, start_s: float) -> Iterator[Packet]:
        margin_s = 0.0
        while self.span.start_s + start_s - margin_s >= MIN_SEEK_S:
            # Without an index a seek lands anywhere near, so look at where it did.
            packets = self._from_keyframe() if self.seek(start_s - margin_s) else iter(())
            first = next(packets, None)
            landed_s = None if first is None else self.time_of(first)
            if first is not None and landed_s is not None and landed_s <= start_s + ROUNDING_S:
                return chain([first], packets)
            margin_s = margin_s * 2 or 1
        if self._moved:
            self.rewind()
        return self._from_keyframe()

    def rewind(self) -> None:
        if not self.seek(-self.span.start_s - MIN_SEEK_S):
            self.seek(-self.span.start_s)

    def seek(self, time_s: float) -> bool:
        self._moved = True
        if self._guide is not None:
            seek_evened(self._container, self._guide, self.span.restarts, time_s + self.origin_s)
            return True
        guide = self.stream
        if format_of(self._container) == "matroska":
            # Its index lists only video, so a seek in any other stream reads all the way there.
            guide = main_video(self._container) or guide
        try:
            self._container.seek(round((time_s + self.origin_s) / guide.time_base), stream=guide)
        except av.FFmpegError:
            return False
        return True

    def _from_keyframe(self) -> Iterator[Packet]:
        self._moved = True
        started = self.stream.type != "video"
        with suppress(av.InvalidDataError):  # The container breaks off.
            for packet in self._demux():
                if not packet.size:
                    continue
                started = started or (packet.is_keyframe and packet.stream is self.stream)
                if started:
                    yield packet

    def _demux(self) -> Iterator[Packet]:
        if self._guide is None:
            return self._container.demux(*self.streams)
        packets = self._container.demux(self._guide, *self.streams)
        packets = evened(packets, self._guide, self.span.restarts)
        return (packet for packet in packets if packet.stream in self.streams)


def decode(stream: Any, packets: Iterable[Packet]) -> Iterator[Any]:
    """Yield frames, passing over damaged packets as players do."""
    decoder = stream.codec_context
    if decoder is None:
        raise UnreadableError(f"There is no decoder for stream {stream.index}. Convert the file.")
    bad = 0
    for packet in chain(packets, [None]):
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError as error:
            bad += 1
            if bad > MAX_BAD_PACKETS_IN_A_ROW:
                raise undecodable(stream) from error
        else:
            bad = 0 if frames else bad
            yield from frames


def undecodable(stream: Any) -> UnreadableError:
    return UnreadableError(
        f"The {stream.type} stream cannot be decoded at this position: "
        "the file is damaged or incomplete. Copy it again, or replace it."
    )
