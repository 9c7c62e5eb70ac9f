"""Who an artist tag names."""

import re
from functools import lru_cache

from ister.media.facts import Tags

UNKNOWN_ARTIST = "Unknown Artist"
VARIOUS_ARTISTS_ID = "89ad4ac3-39f7-470e-963a-56509c546377"  # At MusicBrainz.
_FEATURING = re.compile(r"(?:\s|\s?[(\[])(?:feat\.?\s|ft\.?\s|featuring\s|feat\.|ft\.)", re.I)
# A slash only counts between spaces, so that AC/DC stays one band.
_JOINER = re.compile(r"\s[&/+]\s|,\s|;")


def credited_names(tags: Tags, fallback: str | None) -> tuple[str, ...]:
    """Return the primary artist, then the guests. A collaboration stays one name here."""
    is_the_albums = len(tags.artists) < 2 and (tags.artist or fallback) == tags.album_artist
    if len(listed := tags.album_artists if is_the_albums else tags.artists) > 1:
        return tuple(name for value in listed for name in _with_guests(value))
    return _with_guests(tags.artist or next(iter(tags.artists), None) or fallback or UNKNOWN_ARTIST)


def has_guests(credit: str) -> bool:
    return len(_with_guests(credit)) > 1


@lru_cache(maxsize=4096)
def collaborators(name: str) -> tuple[str, ...]:
    """Return the parts of "A & B", or nothing. Whether they are people, the library decides."""
    parts = tuple(filter(None, (part.strip() for part in _JOINER.split(name))))
    return parts if len(parts) > 1 else ()


@lru_cache(maxsize=4096)
def _with_guests(credit: str) -> tuple[str, ...]:
    primary, *guests = (part.strip() for part in _FEATURING.split(credit))
    if not primary:
        return (credit,)
    names = [primary]
    for guest in guests:
        unbracketed = (
            guest[:-1].strip() if guest.count(")") + guest.count("]") > guest.count("(") else guest
        )
        names += collaborators(unbracketed) or [unbracketed]
    return tuple(filter(None, names))
