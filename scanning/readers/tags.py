"""What the fields of an audio file mean."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from ister.media.audio_tags import Fields
from ister.media.facts import ChapterMark, ReplayGain, Tags
from ister.media.text import clean_text, distinct
from ister.media.values import parse_count, parse_date, parse_decimal

MAX_DESCRIPTION_LENGTH = 20_000
_IDS = {
    "musicbrainzalbumid": "musicbrainz_release",
    "musicbrainzreleasegroupid": "musicbrainz_release_group",
}
_BASIC_NAMES = frozenset(
    (
        *("title", "artist", "album", "albumartist", "compilation", "genre", "date", "year"),
        *("tracknumber", "tracktotal", "totaltracks", "discnumber", "disctotal", "totaldiscs"),
        *("daymonth", "id3v1year", "encoder", "©too"),
    )
)
_ORIGINAL_DATES = ("originaldate", "originalyear")
_DATES = ("date", "year", "releasedate", "datereleased", *_ORIGINAL_DATES, "id3v1year")
_CHAPTER_TIME = re.compile(r"(\d{1,4}):(\d\d):(\d\d(?:\.\d+)?)")
_SIDE_AND_NUMBER = re.compile(r"([A-Z])[ .-]?(\d\d?)?(?:/\w+)?", re.ASCII | re.IGNORECASE)
_SEMICOLON = re.compile("(?<!&amp);")
_AND = re.compile(r", | & ")
_LEVEL = re.compile(r"[-+]?\d{1,5}(?:\.\d+)?(?!\d)", re.ASCII)
_R128_STEPS_PER_DB = 256
_R128_BELOW_REPLAY_GAIN_DB = 5  # It aims at -23 LUFS.
_MIN_BLURB_LENGTH = 100  # A shorter comment is mostly a ripper's or a shop's note.
_NO_TAGS, _NO_GAIN = Tags(), ReplayGain()


def _first(fields: Fields, *names: str) -> str | None:
    for name in names:
        for value in fields.get(name, ()):
            if cleaned := clean_text(value):
                return cleaned
    return None


def _listed(fields: Fields, name: str) -> tuple[str, ...]:
    values = fields.get(name)
    return distinct(_SEMICOLON.split(";".join(values))) if values else ()


def tags_of(fields: Fields) -> Tags | None:
    if "author" in fields and "artist" not in fields:  # ASF keeps the performer as the author.
        fields = fields | {"artist": fields["author"]}
    artist, artists = _credit(fields, "artist")
    album_artist, album_artists = _credit(fields, "albumartist")
    if album_artist == artist:  # Picard writes ARTISTS, but ALBUMARTISTS only through a plugin.
        album_artists = album_artists or artists
    side, number = _place(_first(fields, "tracknumber", "partnumber"))
    tags = Tags(
        title=_first(fields, "title"),
        artist=artist,
        artists=artists,
        album=_first(fields, "album"),
        album_artist=album_artist,
        compilation=(_first(fields, "compilation") or "").lower() in ("1", "true", "yes"),
        number=number,
        disc=parse_count(_first(fields, "discnumber")) or None,
        released=_released(fields),
        genres=_genres(fields),
        album_artists=album_artists,
        side=side,
    )
    if not fields.keys() <= _BASIC_NAMES:  # Looking for the rest would slow every scan.
        tags = _with_further_tags(tags, fields)
    return None if tags == _NO_TAGS else tags


def _with_further_tags(tags: Tags, fields: Fields) -> Tags:
    artists, album_artists = tags.artists, tags.album_artists
    people = {
        "composer": _composers(fields, tags.artist),
        "artist": artists if artists[1:] else distinct([tags.artist]),
        "albumartist": album_artists if album_artists[1:] else distinct([tags.album_artist]),
    }
    return replace(
        tags,
        ids={key: id_ for name, key in _IDS.items() if (id_ := _first(fields, name))},
        composers=people["composer"],
        recording_id=_first(fields, "musicbrainztrackid"),
        artist_ids=_artist_ids(fields, people),
        sort_names=_sort_names(fields, people),
        sort_title=_first(fields, "titlesort"),
        sort_album=_first(fields, "albumsort"),
        first_released=parse_date(_first(fields, *_ORIGINAL_DATES)),
        disc_title=_first(fields, "discsubtitle"),
        replay_gain=_replay_gain(fields),
        has_lyrics=any(map(str.strip, fields.get("lyrics", ()))),
        authors=_listed(fields, "author"),
        narrators=_listed(fields, "narrator"),
        series=_first(fields, "series", "movementname"),
        series_index=parse_decimal(_first(fields, "seriespart", "movement")),
        description=_description(fields),
    )


def _credit(fields: Fields, role: str) -> tuple[str | None, tuple[str, ...]]:
    """Return the credit as printed, and the people in it if the tags tell them apart."""
    printed = distinct(fields.get(role, ()))
    names = _listed(fields, f"{role}s")
    if len(names) == 1 and names[0].count("/") == len(_ids(fields, role)) - 1:
        names = distinct(names[0].split("/"))  # ID3v2.3 has no lists, so Picard joins them.
    if not names and (len(printed) > 1 or (printed and ";" in printed[0])):
        names = _listed(fields, role)
    return ", ".join(printed or names) or None, names


def _composers(fields: Fields, artist: str | None) -> tuple[str, ...]:
    names: list[str] = []
    for value in _listed(fields, "composer"):
        for credit in (value,) if value == artist else value.split("/"):
            parts = _AND.split(credit.strip())
            # "Bach, Johann Sebastian" is one person.
            names += parts if credit != artist and all(" " in p for p in parts) else [credit]
    return distinct(names) if names else ()


def _ids(fields: Fields, role: str) -> list[str]:
    values = fields.get(f"musicbrainz{role}id")
    return re.findall(r"[^\s;/,\0]+", ";".join(values).lower()) if values else []


def _artist_ids(fields: Fields, people: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Pair names with ids. Two ids for "A & B" are those of neither."""
    found: dict[str, str] = {}
    for role, names in people.items():
        if names and len(ids := _ids(fields, role)) == len(names):
            found.update(zip(names, ids, strict=True))
    if not people["albumartist"] and len(ids := _ids(fields, "albumartist")) == 1:
        found[""] = ids[0]
    return found


def _sort_names(fields: Fields, people: dict[str, tuple[str, ...]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for role, names in people.items():
        sorts = names and (_listed(fields, f"{role}ssort") or _listed(fields, f"{role}sort"))
        if names and len(sorts) == len(names):
            found.update(pair for pair in zip(names, sorts, strict=True) if pair[0] != pair[1])
    return found


def _place(text: str | None) -> tuple[str | None, int | None]:
    """Return the side of a record, if there is one, and the track's number on it."""
    if text and (vinyl := _SIDE_AND_NUMBER.fullmatch(text)):
        return vinyl[1].upper(), int(vinyl[2] or 1)
    return None, parse_count(text)


def _replay_gain(fields: Fields) -> ReplayGain | None:
    levels: list[float | None] = []
    for scope in ("track", "album"):
        gain = _level(fields, f"replaygain{scope}gain")
        if gain is None and (steps := _level(fields, f"r128{scope}gain")) is not None:
            gain = round(steps / _R128_STEPS_PER_DB + _R128_BELOW_REPLAY_GAIN_DB, 2)
        levels += gain, _level(fields, f"replaygain{scope}peak")
    found = ReplayGain(*levels)
    return None if found == _NO_GAIN else found


def _level(fields: Fields, name: str) -> float | None:
    text = _first(fields, name) if name in fields else None
    number = _LEVEL.match(text.replace(",", ".").replace("−", "-")) if text else None
    return float(number[0]) if number else None


def _description(fields: Fields) -> str | None:
    text = _first(fields, "synopsis", "description")
    if text is None and len(comment := _first(fields, "comment") or "") >= _MIN_BLURB_LENGTH:
        text = comment
    return text and text[:MAX_DESCRIPTION_LENGTH]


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
