"""Copies the subtitles out of a Matroska file without reading its pictures and sound.

FFmpeg's demuxer reads even the blocks that it discards. Stepping from one block's header to the
next finds the same subtitles, and unlike the file's index it cannot leave any out.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from ister.media.streams import MIB, size_of

MAX_COPY_BYTES = 64 * MIB

_EBML, _SEGMENT, _INFO, _TRACKS = 0x1A45DFA3, 0x18538067, 0x1549A966, 0x1654AE6B
_TRACK_ENTRY, _TRACK_NUMBER, _CODEC_ID = 0xAE, 0xD7, 0x86
_LANGUAGE_TAG = 0x22B59D
_CLUSTER, _TIMESTAMP, _SIMPLE_BLOCK, _BLOCK_GROUP, _BLOCK = 0x1F43B675, 0xE7, 0xA3, 0xA0, 0xA1
_TEXT_CODECS = (b"S_TEXT/", b"S_ASS", b"S_SSA", b"D_WEBVTT/")
_HEAD_BYTES = 13  # The longest id and size, and the first byte of the content.
_ONE_BYTE_NUMBER = 0x80


class _UnusualError(Exception):
    """The file is damaged, unfinished or not Matroska: FFmpeg knows best how to go on."""


def text_tracks_only(stream: BinaryIO) -> BinaryIO | None:
    """Return a file with the same tracks but only the blocks of text, or None if it is unusual."""
    try:
        top = list(_elements(stream, 0, size_of(stream)))
        if [kind for kind, *_ in top] != [_EBML, _SEGMENT]:
            return None
        header, segment = top
        content = _thin_segment(stream, segment[1], segment[2])
        return io.BytesIO(_copy(stream, *header[:3]) + _element(_SEGMENT, content))
    except _UnusualError:
        return None


def language_tags(stream: BinaryIO) -> list[str]:
    """Return each track's tag, such as "pt-BR", or "". FFmpeg reads only the older, bare code."""
    return _track_texts(stream, _LANGUAGE_TAG)


def codec_ids(stream: BinaryIO) -> list[str]:
    """Return each track's codec as Matroska names it, such as "S_TEXT/WEBVTT"."""
    return _track_texts(stream, _CODEC_ID)


def _track_texts(stream: BinaryIO, field: int) -> list[str]:
    with suppress(_UnusualError):
        for start, stop in _contents(stream, _SEGMENT, 0, size_of(stream)):
            for tracks in _contents(stream, _TRACKS, start, stop):
                entries = _contents(stream, _TRACK_ENTRY, *tracks)
                texts = (next(_contents(stream, field, *e), (0, 0)) for e in entries)
                return [_read(stream, *text).decode("ascii", "replace") for text in texts]
    return []


def _contents(stream: BinaryIO, wanted: int, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Yield where the elements of one kind start and stop, up to the first cluster."""
    for kind, first, last, _ in _elements(stream, start, stop):
        if kind == _CLUSTER:
            return
        if kind == wanted:
            yield first, last


def _thin_segment(stream: BinaryIO, start: int, stop: int) -> bytes:
    content = bytearray()
    wanted: set[int] | None = None
    for kind, first, last, _ in _elements(stream, start, stop):
        if kind in (_INFO, _TRACKS):
            content += _copy(stream, kind, first, last)
            if kind == _TRACKS:
                wanted = set(_text_track_marks(stream, first, last))
        elif kind == _CLUSTER:
            if wanted is None or len(content) > MAX_COPY_BYTES:
                raise _UnusualError
            content += _thin_cluster(stream, first, last, wanted)
    return bytes(content)


def _text_track_marks(stream: BinaryIO, start: int, stop: int) -> Iterator[int]:
    """Yield the byte with which the blocks of each text track begin."""
    for kind, first, last, _ in _elements(stream, start, stop):
        if kind == _TRACK_ENTRY:
            fields = {k: _read(stream, a, b) for k, a, b, _ in _elements(stream, first, last)}
            if fields.get(_CODEC_ID, b"").startswith(_TEXT_CODECS):
                yield _ONE_BYTE_NUMBER | int.from_bytes(fields.get(_TRACK_NUMBER, b""))


def _thin_cluster(stream: BinaryIO, start: int, stop: int, wanted: set[int]) -> bytes:
    kept = bytearray()
    for kind, first, last, mark in _elements(stream, start, stop):
        if kind == _BLOCK_GROUP:
            mark = next((m for k, _, _, m in _elements(stream, first, last) if k == _BLOCK), 0)
        elif kind != _SIMPLE_BLOCK:
            if kind == _TIMESTAMP:
                kept += _copy(stream, kind, first, last)
            continue
        if mark < _ONE_BYTE_NUMBER or len(kept) > MAX_COPY_BYTES:
            raise _UnusualError
        if mark in wanted:
            kept += _copy(stream, kind, first, last)
    return _element(_CLUSTER, bytes(kept))


def _elements(stream: BinaryIO, position: int, stop: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield each element's id, where its content starts and stops, and its first byte."""
    while position < stop:
        stream.seek(position)
        head = stream.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"\0")
        id_end = 9 - head[0].bit_length()
        if id_end > 4 or not head[id_end]:
            raise _UnusualError
        size_length = 9 - head[id_end].bit_length()
        size_end = id_end + size_length
        unknown_size = (1 << 7 * size_length) - 1
        size = int.from_bytes(head[id_end:size_end]) & unknown_size
        start = position + size_end
        position = start + size
        if size == unknown_size or position > stop:
            raise _UnusualError
        yield int.from_bytes(head[:id_end]), start, position, head[size_end]


def _read(stream: BinaryIO, start: int, stop: int) -> bytes:
    if stop - start > MAX_COPY_BYTES:
        raise _UnusualError
    stream.seek(start)
    return stream.read(stop - start)


def _copy(stream: BinaryIO, kind: int, start: int, stop: int) -> bytes:
    return _element(kind, _read(stream, start, stop))


def _element(kind: int, content: bytes) -> bytes:
    return (
        kind.to_bytes((kind.bit_length() + 7) // 8) + (1 << 56 | len(content)).to_bytes(8) + content
    )
