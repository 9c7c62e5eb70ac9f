"""A .strm file: the address of one video or sound."""

from typing import BinaryIO

from ister.media.facts import Facts, UnreadableError
from ister.media.formats import extension_of
from ister.media.text import read_metadata_text
from scanning.playlists.parsing import parse_playlist


def read_strm(stream: BinaryIO) -> Facts:
    """Return its address. One with several, or with a list's, is left to be read as a playlist."""
    text = read_metadata_text(stream, "The .strm file")
    targets = tuple(entry.target for entry in parse_playlist(text).entries)
    if not targets:
        raise UnreadableError("The file holds no address. Put one URL in it.")
    is_list = len(targets) > 1 or extension_of(targets[0].partition("?")[0]) in ("m3u", "pls")
    return Facts(format="strm", references=() if is_list else targets)
