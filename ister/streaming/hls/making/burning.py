"""Bitmap subtitles drawn into the frames of an encode."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from av import VideoFrame
from msgspec.structs import replace
from numpy.typing import NDArray
from PIL import Image

from ister.streaming.hls.making.bitmap_files import read_bitmap_file
from ister.streaming.hls.making.bitmaps import BitmapDecoder, Shown, StoredPacket, stored
from ister.streaming.hls.making.reading import Packet, Reader
from ister.streaming.hls.making.tonemap import planes_of
from ister.streaming.hls.making.transport import CLOCK_HZ
from ister.streaming.hls.outline import Picture
from ister.streaming.hls.tasks import Burn

# A subtitle that began earlier than this before a seek is not shown.
LOOK_BACK_S = 12

_BT601 = (5, 6)  # As FFmpeg numbers the colour matrices.


@dataclass(frozen=True, slots=True)
class _Patch:
    """A subtitle at the size of the encode: for each plane its levels, and their opacity."""

    shown: Shown
    x: int
    y: int
    planes: list[tuple[NDArray[np.float32], NDArray[np.float32]]]


class Burner:
    """Draws the `packets` of a file beside the video, or else those inside it."""

    def __init__(
        self,
        decoder: BitmapDecoder,
        stored_size: tuple[int, int],
        packets: Iterable[StoredPacket] = (),
    ) -> None:
        self._decoder, self._stored_size = decoder, stored_size
        self._coming = deque(packets)
        self._latest_ms = -np.inf

    def video_packets(self, reader: Reader, start_s: float) -> Iterator[Packet]:
        """Return the picture's packets from `start_s`, and keep the subtitles between them."""
        while self._coming and self._coming[0].start_ms < (start_s - LOOK_BACK_S) * 1000:
            self._coming.popleft()
        if len(reader.streams) > 1 and start_s + reader.span.start_s > 0:
            for packet in self._take(reader, start_s - LOOK_BACK_S):
                if (reader.time_of(packet) or 0) >= start_s:
                    break
        return self._take(reader, start_s)

    def _take(self, reader: Reader, start_s: float) -> Iterator[Packet]:
        seen_ms = self._latest_ms
        for packet in reader.packets(start_s):
            if packet.stream is reader.stream:
                yield packet
            elif packet.pts is not None and (one := stored(packet, reader)).start_ms > seen_ms:
                self._coming.append(one)
                self._latest_ms = one.start_ms

    def draw(self, frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
        patches: list[_Patch] = []
        for frame in frames:
            now_ms = (frame.pts or 0) * 1000 / CLOCK_HZ
            while self._coming and self._coming[0].start_ms <= now_ms:
                if (pictures := self._decoder.decode(self._coming.popleft())) is not None:
                    patches = [self._patch(shown, frame) for shown in pictures]
            showing = [
                patch
                for patch in patches
                if self._decoder.is_pgs or patch.shown.start_ms <= now_ms < patch.shown.end_ms
            ]
            yield _covered(frame, showing) if showing else frame

    def _patch(self, shown: Shown, frame: VideoFrame) -> _Patch:
        # A film whose bars were cut off keeps the canvas of its disc. Letters keep their shape,
        # and move with their share of the canvas, which brings them into the picture.
        canvas, size = np.array(self._decoder.canvas), np.array([frame.width, frame.height])
        scale = (self._stored_size / canvas.clip(1)).max() * size / self._stored_size
        sides = ((shown.image.size * scale / 2).round() * 2).clip(2, size).astype(int)
        centre = ((shown.x, shown.y) + np.array(shown.image.size) / 2) / canvas.clip(1) * size
        x, y = (((centre - sides / 2) / 2).round() * 2).clip(0, size - sides).astype(int)
        image = shown.image.resize(tuple(sides), Image.Resampling.BICUBIC)
        red, green, blue, alpha = np.asarray(image, np.float32).transpose(2, 0, 1) / 255
        is_sd = frame.colorspace in _BT601
        red_share, blue_share = (0.299, 0.114) if is_sd else (0.2126, 0.0722)
        luma = red_share * red + (1 - red_share - blue_share) * green + blue_share * blue
        planes = [((16 + 219 * luma) * alpha, alpha)]
        for colour, share in ((blue, blue_share), (red, red_share)):
            levels = 128 + 112 * (colour - luma) / (1 - share)
            planes.append((_halved(levels * alpha), _halved(alpha)))
        return _Patch(shown, x, y, planes)


def burner_of(burn: Burn, reader: Reader, picture: Picture) -> Burner:
    size = picture.stored_size
    if burn.file is None or burn.opener is None:
        return Burner(BitmapDecoder(reader.stream.container.streams[burn.index], size), size)
    with burn.opener() as opened:
        stream, packets = read_bitmap_file(opened, burn.file)
    shift_ms = round(reader.span.start_s * 1000)
    shifted = (replace(packet, start_ms=packet.start_ms - shift_ms) for packet in packets)
    return Burner(BitmapDecoder(stream, size), size, shifted)


def _halved(plane: NDArray[Any]) -> NDArray[np.float32]:
    return plane.reshape(len(plane) // 2, 2, -1, 2).mean(axis=(1, 3))


def _covered(frame: VideoFrame, patches: list[_Patch]) -> VideoFrame:
    """Return a copy with the patches on it: the decoder may still need the frame itself."""
    copy = VideoFrame(frame.width, frame.height, "yuv420p")
    for name in ("pts", "time_base", "colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(copy, name, getattr(frame, name))
    targets = planes_of(copy, np.uint8)
    for target, source in zip(targets, planes_of(frame, np.uint8), strict=True):
        target[:] = source
    for patch in patches:
        for target, (levels, alpha), step in zip(targets, patch.planes, (1, 2, 2), strict=True):
            area = target[patch.y // step :, patch.x // step :][: len(alpha), : alpha.shape[1]]
            area[:] = area * (1 - alpha) + levels + 0.5
    return copy
