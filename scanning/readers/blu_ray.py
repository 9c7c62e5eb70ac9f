"""A Blu-ray's playlist, which says what clips make up a title."""

from typing import BinaryIO

from ister.media.facts import Facts
from ister.media.streams import MIB, read_whole

_DAMAGED = Facts(warning="This Blu-ray playlist is damaged, so the disc is read without it.")


def read_playlist(stream: BinaryIO) -> Facts:
    data = read_whole(stream, MIB, "The playlist")
    start = int.from_bytes(data[8:12])
    position, clips = start + 10, []
    for _ in range(int.from_bytes(data[start + 6 : start + 8])):
        name = data[position + 2 : position + 7]
        if not name.isdigit():
            return _DAMAGED
        clips.append(name.decode())
        position += 2 + int.from_bytes(data[position : position + 2])
    return Facts(format="mpls", references=tuple(clips)) if data[:4] == b"MPLS" else _DAMAGED
