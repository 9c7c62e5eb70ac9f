"""NFO files: Kodi's XML, one element or a stack of them, and links to film databases."""

import html
import re
from contextlib import suppress
from datetime import datetime
from typing import Any, BinaryIO

from msgspec.structs import replace

from ister.catalog.kinds import ItemKind
from ister.instants import in_utc
from ister.media.facts import Actor, Description, Facts
from ister.media.languages import language_code
from ister.media.markup import (
    Children,
    attributes_of,
    mend_xml,
    name_of,
    parse_elements,
    parse_xml,
)
from ister.media.streams import read_whole
from ister.media.text import MAX_METADATA_BYTES, clean_text, distinct, metadata_text
from ister.media.values import (
    details_of,
    parse_count,
    parse_date,
    parse_decimal,
    parse_isbn,
    split_names,
)

_SUBJECTS = {
    "movie": ItemKind.MOVIE,
    "musicvideo": ItemKind.MOVIE,
    "tvshow": ItemKind.SHOW,
    "season": ItemKind.SEASON,
    "episodedetails": ItemKind.EPISODE,
    "artist": ItemKind.PERSON,
    "author": ItemKind.PERSON,
    "person": ItemKind.PERSON,
    "album": ItemKind.ALBUM,
    "book": ItemKind.BOOK,
    "audiobook": ItemKind.BOOK,
}
# A root is followed by another tag, which tells it from a word in angle brackets.
_ROOT = re.compile(rf"<({'|'.join(_SUBJECTS)})(?:\s[^<>]*)?>\s*<", re.IGNORECASE)
_LINKS = {
    "tmdb": re.compile(r"themoviedb\.org/(?:movie|tv)/(\d++)(?![\w-]*/season)", re.IGNORECASE),
    "imdb": re.compile(r"(?:imdb\.\w+/(?:[a-z-]{2,5}/)?title/|\A\s*)(tt\d{7,9})\b", re.IGNORECASE),
    "tvdb": re.compile(r"thetvdb\.com/(?:\S{0,60}?[?&;]id=|\S{0,20}?series/)(\d+)(?![\w-])", re.I),
    "musicbrainz_artist": re.compile(r"musicbrainz\.org/artist/([0-9a-f-]{36})"),
    "musicbrainz_release": re.compile(r"musicbrainz\.org/release/([0-9a-f-]{36})"),
    "musicbrainz_release_group": re.compile(r"musicbrainz\.org/release-group/([0-9a-f-]{36})"),
}
_ID_ELEMENTS = {
    "tmdb": ("tmdbid",),
    "imdb": ("imdbid", "imdb_id", "imdb", "id"),
    "tvdb": ("tvdbid",),
    "musicbrainz_artist": ("musicbrainzartistid",),
    "musicbrainz_release": ("musicbrainzalbumid",),
    "musicbrainz_release_group": ("musicbrainzreleasegroupid",),
    "musicbrainz_album_artist": ("musicbrainzalbumartistid",),
}
_NUMERIC_ID = re.compile(r"[1-9][0-9]{0,8}")
_ID_FORMS = {"tmdb": _NUMERIC_ID, "tvdb": _NUMERIC_ID, "imdb": re.compile(r"tt[0-9]{7,9}")}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
MAX_CAST = 200
_RUNTIME = re.compile(r"(?:(\d\d?) ?(?::|h[a-z]*) ?)?(\d{1,4})?", re.IGNORECASE | re.ASCII)
_DATES = ("premiered", "aired", "releasedate", "published", "born", "formed", "year")


def read_nfo(stream: BinaryIO) -> Facts:
    data = read_whole(stream, MAX_METADATA_BYTES, "The NFO file")
    root = parse_xml(data)
    if root is None or name_of(root) not in _SUBJECTS or not len(root):
        return _read_as_text(metadata_text(data))
    description, warning = _describe(root)
    return Facts(format="nfo", descriptions=(description,), warning=warning)


def _read_as_text(text: str) -> Facts:
    """Read an NFO that is not one XML element: a stack of them, links, or XML with faults."""
    mended, _ = mend_xml(text)
    root = _ROOT.search(mended)
    if root is None:
        # Links alone, or a release group's notes, which say nothing that is of use.
        ids = _linked_ids(text)
        return Facts(format="nfo", descriptions=(Description(ids=ids),) if ids else ())
    closings = re.finditer(rf"</{root[1]}\s*>", mended, re.IGNORECASE)
    end = max((closing.end() for closing in closings), default=len(mended))
    before, after = mended[: root.start()], mended[end:]
    elements = parse_elements("\n" * before.count("\n") + mended[root.start() : end], "The NFO")
    described = [_describe(element) for element in elements if name_of(element) in _SUBJECTS]
    descriptions = [description for description, _ in described]
    if len(descriptions) == 1 and (ids := _linked_ids(html.unescape(f"{before} {after}"))):
        descriptions = [replace(descriptions[0], ids=ids | descriptions[0].ids)]
    # An & in a link after the XML is no fault.
    repair = mend_xml(text[: text.rfind(">") + 1])[1] if "&#" in mended else None
    warnings = distinct([repair, *(warning for _, warning in described)])
    return Facts(format="nfo", descriptions=tuple(descriptions), warning=" ".join(warnings) or None)


def _linked_ids(text: str) -> dict[str, str]:
    return {key: found[1].lower() for key, link in _LINKS.items() if (found := link.search(text))}


def _describe(element: Any) -> tuple[Description, str | None]:
    subject, fields = _SUBJECTS[name_of(element)], Children(element)
    dates = fields.texts("aired", *_DATES) if subject == ItemKind.EPISODE else fields.texts(*_DATES)
    released, warning = _released(dates)
    is_book = subject == ItemKind.BOOK
    narrators = split_names(fields.texts("narrator"))
    description = Description(
        subject=subject.value,
        title=fields.text("title", "name", "localtitle"),
        text=fields.text("plot", "biography", "review", "description", "outline"),
        tagline=fields.text("tagline"),
        released=released,
        language=language_code(fields.text("language") or "") if is_book else None,
        genres=_listed(fields, "genre"),
        authors=split_names(fields.texts("author", "writer")) if is_book else (),
        narrators=narrators,
        series=fields.text("series") if is_book else None,
        series_index=parse_decimal(fields.text("seriesindex", "series_index")),
        season=parse_count(fields.text("season", "seasonnumber")),
        episode=parse_count(fields.text("episode")) if subject == ItemKind.EPISODE else None,
        cast=_cast(fields),
        # Jellyfin's custom rating is the one that its age limits go by.
        age_rating=fields.text("customrating", "mpaa", "certification", "contentrating"),
        collection=_collection(fields),
        details=details_of(
            studios=_listed(fields, "studio"),
            keywords=fields.texts("tag"),
            origin_country=_listed(fields, "country"),
            publisher=fields.text("publisher"),
            narrators=narrators,
            status=fields.text("status"),
            runtime=_minutes(fields.text("runtime")),
            added=_instant(fields.text("dateadded")),
            **_votes(fields),
        ),
        ids=_ids(fields),
    )
    if subject == ItemKind.SHOW:
        description = replace(description, season=None)  # There it counts the seasons.
    return description, warning


def _listed(fields: Children, name: str) -> tuple[str, ...]:
    return distinct(re.split(r" / |[;|]", ";".join(fields.texts(name))))


def _cast(fields: Children) -> tuple[Actor, ...]:
    billed = []
    for actor in map(Children, fields.elements("actor")):
        kind = (actor.text("type") or "actor").lower()
        if (name := actor.text("name")) and kind in ("actor", "gueststar"):
            order = parse_count(actor.text("order", "sortorder"))
            ids = {key: value for key, value in _ids(actor).items() if key == "tmdb"}
            billed.append((order, Actor(name, actor.text("role"), kind == "gueststar", ids)))
    billed.sort(key=lambda pair: (pair[0] is None, pair[0]))
    return tuple(actor for _, actor in billed[:MAX_CAST])


def _collection(fields: Children) -> str | None:
    """Return the name of the set, which older files give as its only text."""
    for element in fields.elements("set"):
        if name := Children(element).text("name", "setname") or (element.text or "").strip():
            return clean_text(name)
    return None


def _votes(fields: Children) -> dict[str, Any]:
    """Return the default rating out of 10, or else the first."""
    ratings = [r for held in fields.elements("ratings") for r in Children(held).elements("rating")]
    ratings.sort(key=lambda rating: attributes_of(rating).get("default", "").lower() != "true")
    stated = [(Children(r), "value", attributes_of(r).get("max")) for r in ratings]
    for holder, name, most in (*stated, (fields, "rating", None)):
        value, scale = parse_decimal(holder.text(name)) or 0, parse_decimal(most) or 10
        if 0 < value <= scale:
            votes = parse_count(re.sub("[,. ']", "", holder.text("votes") or ""))
            return {"vote_average": round(value * 10 / scale, 3), "vote_count": votes}
    return {}


def _minutes(text: str | None) -> int | None:
    found = _RUNTIME.match(text or "")
    return int(found[1] or 0) * 60 + int(found[2] or 0) if found else None


def _instant(text: str | None) -> str | None:
    """Return a moment in ISO 8601. One without a zone is taken as UTC."""
    for candidate in (text, parse_date(text)):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(candidate or "")
            if moment.year > 1970:  # Earlier years stand for "unknown".
                return in_utc(moment).isoformat()
    return None


def _released(texts: tuple[str, ...]) -> tuple[str | None, str | None]:
    for text in texts:
        if released := parse_date(text):
            if len(released) > 4 or len(re.findall(r"\d+", text)) < 3 or text.startswith(released):
                return released, None
            return released, (
                f"Day and month are unclear in the date {text!r}, so only its year is kept. "
                "Write it as YYYY-MM-DD."
            )
    if unread := [text for text in texts if text.strip("0-1")]:
        return None, f"The date {unread[0][:40]!r} is left out. Write it as YYYY-MM-DD."
    return None, None


def _ids(fields: Children) -> dict[str, str]:
    stated = [
        (attributes_of(unique).get("type", "imdb").lower(), unique.text or "")
        for unique in fields.elements("uniqueid")
    ]
    stated += [(key, text) for key, names in _ID_ELEMENTS.items() for text in fields.texts(*names)]
    ids: dict[str, str] = {}
    for key, text in stated:
        value = text.strip().lower()
        if key in _ID_ELEMENTS and _ID_FORMS.get(key, _UUID).fullmatch(value):
            ids.setdefault(key, value)
    if isbn := parse_isbn(fields.text("isbn")):
        ids["isbn"] = isbn
    return ids
