"""The pages of a comic archive, and what its ComicInfo.xml says."""

import re
from dataclasses import dataclass
from typing import BinaryIO

from natsort import natsort_keygen, ns

from ister.media.archives import Archive, ArchiveEntry, open_archive
from ister.media.facts import Description, MissingToolError, UnreadableError
from ister.media.formats import Medium, extension_of, format_of
from ister.media.languages import language_code
from ister.media.markup import Children, attributes_of, parse_root
from ister.media.text import MAX_METADATA_BYTES, distinct
from ister.media.values import details_of, iso_date, parse_count, parse_decimal, parse_isbn

_NEWER_PICTURES = ("avif", "jxl", "jp2", "jfif")
_RIGHT_TO_LEFT = {"yesandrighttoleft": True, "no": False}
_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
_natural = natsort_keygen(alg=ns.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ComicInfo:
    description: Description | None = None
    cover_index: int = 0
    warning: str | None = None


def list_pages(stream: BinaryIO) -> list[ArchiveEntry]:
    """Return the name and size of each page, in reading order."""
    with open_archive(stream) as archive:
        return pages_of(archive)


def read_page(stream: BinaryIO, index: int) -> tuple[str, bytes] | None:
    """Return the name and bytes of a page, counted from 0, or None if there is no such page."""
    with open_archive(stream) as archive:
        pages = pages_of(archive)
        return (pages[index].name, archive.read(pages[index])) if 0 <= index < len(pages) else None


def pages_of(archive: Archive) -> list[ArchiveEntry]:
    pages = [
        entry
        for name, entry in archive.entries.items()
        if (format_of(name).medium == Medium.IMAGE or extension_of(name) in _NEWER_PICTURES)
        and entry.size
        and not _is_litter(name)
    ]
    return sorted(pages, key=_page_order)


def _is_litter(name: str) -> bool:
    return any(part.startswith("._") or part in ("__MACOSX", "@eaDir") for part in name.split("/"))


def _page_order(entry: ArchiveEntry) -> list[object]:
    # "~" sorts after every separator and letter, so that all of chapter 3 comes before 3.5.
    stem = _DECIMAL_POINT.sub("~", entry.name.rpartition(".")[0])
    return [_natural(segment) for segment in stem.split("/")]


def cover_of(archive: Archive) -> ArchiveEntry | None:
    pages, index = pages_of(archive), read_comic_info(archive).cover_index
    return pages[index if index < len(pages) else 0] if pages else None


def read_comic_info(archive: Archive) -> ComicInfo:
    """Read ComicInfo.xml. A faulty one only gives a warning, as the pages are still good."""
    found = [
        entry
        for name, entry in archive.entries.items()
        if name.rpartition("/")[2].lower() == "comicinfo.xml" and not _is_litter(name)
    ]
    if not found:
        return ComicInfo()
    entry = min(found, key=lambda entry: entry.name.count("/"))
    try:
        return parse_comic_info(archive.read(entry, MAX_METADATA_BYTES))
    except MissingToolError:
        raise
    except UnreadableError as error:
        return ComicInfo(warning=f"ComicInfo.xml was left out. {error}")


def parse_comic_info(data: bytes) -> ComicInfo:
    root, warning = parse_root(data, "ComicInfo", "It")
    fields = Children(root)
    writers = distinct(re.split(r";|,(?! ?[JS]r\b)", ";".join(fields.texts("writer"))))
    rating = fields.text("agerating")
    year, month, day = (parse_count(fields.text(name)) for name in ("year", "month", "day"))
    isbn = parse_isbn(fields.text("gtin"))
    description = Description(
        title=fields.text("title"),
        text=fields.text("summary"),
        released=iso_date(year, month, day) if year and 1000 <= year < 3000 else None,
        language=language_code(fields.text("languageiso") or ""),
        genres=distinct(re.split("[,;]", ",".join(fields.texts("genre")))),
        authors=writers,
        series=fields.text("series"),
        series_index=parse_decimal(fields.text("number")),
        volume=parse_count(fields.text("volume")) or None,
        is_special="annual" in (fields.text("format") or "").lower(),
        age_rating=None if (rating or "").lower() == "unknown" else rating,
        details=details_of(publisher=fields.text("publisher"), keywords=fields.text("tags")),
        right_to_left=_RIGHT_TO_LEFT.get((fields.text("manga") or "").lower()),
        ids={"isbn": isbn} if isbn else {},
    )
    pages = (attributes_of(page) for listed in fields.elements("pages") for page in listed)
    cover = next((page for page in pages if "frontcover" in page.get("type", "").lower()), {})
    return ComicInfo(
        description, parse_count(cover.get("image")) or 0, warning and f"ComicInfo.xml: {warning}"
    )
