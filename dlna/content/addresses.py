"""Object ids and URL paths. Players keep both, so they derive from ids that are never reused."""

from hashlib import blake2b

from ister.catalog.identity import normalize

LIBRARY = "L"
FOLDER = "d"
FILE = "f"
LINE = "l"
ITEM = "i"
IMAGE = "p"


def named_id(parent_id: str, name: str) -> str:
    """Return the id of a container that has no row, such as a genre."""
    return f"{parent_id}.{blake2b(normalize(name).encode(), digest_size=6).hexdigest()}"


def art_path(prefix: str, row_id: int, revision: int) -> str:
    """Return a picture's path. The revision makes a TV fetch a changed picture again."""
    return f"/art/{prefix}{row_id}.{revision}.jpg"


def subtitle_path(prefix: str, row_id: int) -> str:
    return f"/subtitles/{prefix}{row_id}.srt"
