"""What the fields of an audio file mean."""

import re
from collections.abc import Iterable

from ister.media.audio_tags import Fields
from ister.media.facts import ChapterMark, Tags
from ister.media.text import clean_text, distinct
from ister.media.values import parse_count, parse_date

_IDS = {
    "musicbrainzalbumid": "musicbrainz_release",
    "musicbrainzreleasegroupid": "musicbrainz_release_group",
    "musicbrainzalbumartistid": "musicbrainz_album_artist",
}
_DATES = ("date", "year", "releasedate", "datereleased", "originaldate", "originalyear")
_CHAPTER_TIME = re.compile(r"(\d{1,4}):(\d\d):(\d\d(?:\.\d+)?)")
_NO_TAGS = Tags()


def _first(fields: Fields, name: str) -> str | None:
    for value in fields.get(name, ()):
        if cleaned := clean_text(value):
            return cleaned
    return None


def _listed(fields: Fields, name: str) -> tuple[str, ...]:
    values = fields.get(name)
    return distinct(";".join(values).split(";")) if values else ()


def tags_of(fields: Fields) -> Tags | None:
    # ASF has no artist, and keeps the performer as the author.
    performers = distinct(fields.get("artist") or fields.get("author", ()))
    artists = _listed(fields, "artists") or (performers if len(performers) > 1 else ())
    tags = Tags(
        title=_first(fields, "title"),
        artist=", ".join(performers or artists) or None,
        artists=artists,
        album=_first(fields, "album"),
        album_artist=", ".join(distinct(fields.get("albumartist", ()))) or None,
        compilation=(_first(fields, "compilation") or "").lower() in ("1", "true", "yes"),
        number=parse_count(_first(fields, "tracknumber") or _first(fields, "partnumber")),
        disc=parse_count(_first(fields, "discnumber")) or None,
        released=_released(fields),
        genres=_genres(fields),
        ids={
            key: id_
            for name, key in _IDS.items()
            if name in fields and (id_ := _first(fields, name))
        },
    )
    return None if tags == _NO_TAGS else tags


def _released(fields: Fields) -> str | None:
    for name in _DATES:
        if name in fields and (released := parse_date(_first(fields, name))):
            if len(released) == 4 and (day_month := _first(fields, "daymonth")):  # ID3v2.3
                return parse_date(f"{released}-{day_month[2:]}-{day_month[:2]}")
            return released
    return None


def _genres(fields: Fields) -> tuple[str, ...]:
    genres = _listed(fields, "genre")
    if any(genre[0] == "(" or genre.isdecimal() for genre in genres):
        from mutagen.id3 import TCON

        return distinct(TCON(text=list(genres)).genres)  # ID3's numbered genres.
    return genres


def comment_chapters(fields: Fields) -> list[tuple[int, str | None]]:
    """Return the start and title of each CHAPTER001 comment."""
    if "chapter001" not in fields and "chapter01" not in fields and "chapter000" not in fields:
        return []
    return [
        (
            round((int(time[1]) * 3600 + int(time[2]) * 60 + float(time[3])) * 1000),
            _first(fields, f"{name}name"),
        )
        for name, values in fields.items()
        if name.removeprefix("chapter").isdecimal() and (time := _CHAPTER_TIME.match(values[0]))
    ]


def chapter_marks(
    starts: Iterable[tuple[int, str | None]], duration_ms: int | None
) -> tuple[ChapterMark, ...]:
    """Return chapters in order, each ending where the next begins: stated ends are unreliable."""
    titles: dict[int, str | None] = {}
    for start_ms, title in starts:
        if not duration_ms or start_ms < duration_ms:
            titles[max(start_ms, 0)] = clean_text(title)
    if not titles:
        return ()
    ordered = sorted(titles)
    ends = [*ordered[1:], duration_ms or ordered[-1]]
    return tuple(
        ChapterMark(start, end, titles[start]) for start, end in zip(ordered, ends, strict=True)
    )
