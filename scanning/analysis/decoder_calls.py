"""What the stages ask of a decoder process. Calls and their results hold only plain values,
so that the process that has the database never imports a decoding library.
"""

import io
import time
from dataclasses import astuple, dataclass
from typing import BinaryIO, cast

from ister.media.streams import MIB, read_whole
from ister.storage.base import StorageKind
from ister.storage.source import Source

MAX_PICTURE_BYTES = 256 * MIB
MIN_PAUSE_S = 0.05


@dataclass(frozen=True, slots=True)
class FramesFound:
    stream_index: int
    crop: list[int]
    stills: list[bytes | None]


@dataclass(frozen=True, slots=True)
class FramesCall:
    source: Source
    slices_ms: list[tuple[int, int | None]]
    known_crop: list[int] | None

    def __call__(self) -> FramesFound:
        from scanning.analysis.bars import Crop
        from scanning.analysis.frames import Slice, examine_frames

        crop = Crop(*self.known_crop) if self.known_crop else None
        with self.source.open() as stream:
            found = examine_frames(stream, [Slice(*span) for span in self.slices_ms], crop)
        stills = [still.data if still else None for still in found.stills]
        return FramesFound(found.stream_index, list(astuple(found.crop)), stills)


@dataclass(frozen=True, slots=True)
class SubtitlesCall:
    source: Source
    link_share: float

    def __call__(self) -> list[tuple[int, str, bytes, str | None]]:
        from ister.media.embedded_subtitles import extract_subtitles

        with self.source.open() as stream:
            paced = stream if self.link_share == 1 else PacedStream(stream, self.link_share)
            is_local = self.source.spec.kind is StorageKind.LOCAL
            found = extract_subtitles(cast(BinaryIO, paced), seeks_are_cheap=is_local)
        return [
            (one.stream_index, "ass" if one.ass else "srt", one.ass or one.srt, one.failure)
            for one in found
        ]


@dataclass(frozen=True, slots=True)
class BlurHashCall:
    source: Source
    embedded: bool = False

    def __call__(self) -> str | None:
        from ister.media.pictures import blurhash_of

        with self.source.open() as stream:
            if self.embedded:
                from ister.media.covers import read_cover

                data = read_cover(self.source.path, stream)
            else:
                data = read_whole(stream, MAX_PICTURE_BYTES, "The picture")
        return blurhash_of(data) if data else None


class PacedStream(io.RawIOBase):
    """Spends only `share` of its time reading. A busy link is slow, so it then rests longer."""

    def __init__(self, stream: BinaryIO, share: float) -> None:
        self._stream = stream
        self._pause_per_second = 1 / share - 1
        self._owed_s = 0.0

    def tell(self) -> int:
        return self._stream.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        started = time.monotonic()
        data = self._stream.read(size)
        self._owed_s += (time.monotonic() - started) * self._pause_per_second
        if self._owed_s >= MIN_PAUSE_S:
            time.sleep(self._owed_s)
            self._owed_s = 0.0
        return data
