"""Open Library: books and their authors."""

from typing import Any

from ister.catalog.kinds import ImageType, ItemKind, LibraryType
from ister.media.values import parse_date
from metadata.findings import Candidate, Findings, RemotePicture, Subject, Text
from metadata.matching import Verdict, choose
from metadata.providers.base import (
    Provider,
    at,
    names,
    rows,
    text,
    url_of,
    values_at,
    whole,
)
from metadata.web import AbsentError, Service

SOURCE = "OPEN_LIBRARY"
MAX_REDIRECTS = 4
MAX_SUBJECTS = 3
_SITE = "https://openlibrary.org"
_FIELDS = "key,title,subtitle,author_name,author_key,cover_i,first_publish_year,edition_count"


class OpenLibrary(Provider):
    name = "open_library"
    service = Service("Open Library", 0.4, anonymous_interval_s=1.1)
    sources = (SOURCE,)
    schemes = {ItemKind.BOOK: "open_library_work", ItemKind.PERSON: "open_library_author"}
    library_types = (LibraryType.BOOK,)
    other_schemes = ("isbn",)

    # What the last search said about each work: its own record lacks the year and the names.
    _found: dict[str, dict[str, Any]] = {}

    def look_up(self, scheme: str, value: str, subject: Subject) -> Candidate | None:
        return next(iter(self._works(q=f"isbn:{value}")), None)

    def search(self, subject: Subject, name: str) -> list[Candidate]:
        if subject.kind == ItemKind.BOOK:
            return self._works(title=name, author=subject.creator)
        return [
            Candidate(
                _id_of(row),
                titles,
                renown=whole(row.get("work_count")) or 0,
                note=text(row.get("top_work")),
            )
            for row in rows(self._get("search", "authors.json", q=name), "docs")
            if (titles := names([row.get("name")])) and _id_of(row)
        ]

    def choose(self, subject: Subject, candidates: list[Candidate]) -> Verdict:
        is_book = subject.kind == ItemKind.BOOK
        return choose(subject, candidates, reissued=True, has_duplicates=is_book)

    def fetch(self, subject: Subject, external_id: str) -> Findings:
        is_book = subject.kind == ItemKind.BOOK
        path, record = self._record(subject, external_id)
        found = self._found.get(external_id, {})
        about = record.get("description") or record.get("bio")
        date = text(record.get("first_publish_date") or record.get("birth_date"))
        year = whole(found.get("first_publish_year"))
        said = Text(
            SOURCE,
            url_of(_SITE, *path),
            title=self.required(record, "title" if is_book else "name"),
            description=text(about) or text(at(about, "value")),
            released=f"{year:04}" if year else parse_date(date),
            genres=names(values_at(record, "subjects")[:MAX_SUBJECTS]) or None,
        )
        authors = zip(values_at(found, "author_name"), values_at(found, "author_key"), strict=False)
        details = {
            "wikidata": None if is_book else text(at(record, "remote_ids", "wikidata")),
            "creators": {"open_library_author": {text(n): text(k) for n, k in authors if text(n)}},
        }
        covers = self._covers(record, found.get("cover_i"))[:1]
        return Findings([said], covers, ids={self.schemes[subject.kind]: path[1]}, details=details)

    def pictures(self, subject: Subject, external_id: str) -> list[RemotePicture]:
        return self._covers(self._record(subject, external_id)[1])

    def _record(self, subject: Subject, key: str) -> tuple[tuple[str, str], dict[str, Any]]:
        """Return a record's path and content, following the redirects of merged records."""
        folder = "works" if subject.kind == ItemKind.BOOK else "authors"
        for _ in range(MAX_REDIRECTS):
            record = self._get(folder, f"{key}.json")
            if at(record, "type", "key") == "/type/delete":
                break
            if at(record, "type", "key") != "/type/redirect":
                return (folder, key), record
            key = _id_of(record, "location")
        raise AbsentError(f"Open Library has no record {key}")

    def _covers(self, record: dict[str, Any], preferred: object = None) -> list[RemotePicture]:
        base = self.settings.open_library_covers_url
        listed = [("b", number) for number in (preferred, *values_at(record, "covers"))]
        listed += [("a", number) for number in values_at(record, "photos")]
        return [
            RemotePicture(
                ImageType.COVER,
                SOURCE,
                # Without the flag, a missing cover is a blank picture.
                url_of(base, kind, "id", f"{number}-L.jpg") + "?default=false",
                url_of(base, kind, "id", f"{number}-M.jpg"),
            )
            for kind, number in listed
            if whole(number)
        ]

    def _works(self, **query: Any) -> list[Candidate]:
        docs = rows(self._get("search.json", fields=_FIELDS, limit=20, **query), "docs")
        self._found = {_id_of(row): row for row in docs if _id_of(row) and text(row.get("title"))}
        return [
            Candidate(
                key,
                names([row["title"], f"{row['title']}: {row.get('subtitle') or ''}"]),
                whole(row.get("first_publish_year")),
                names(values_at(row, "author_name")),
                whole(row.get("edition_count")) or 0,
            )
            for key, row in self._found.items()
        ]

    def _get(self, *path: str, **query: Any) -> dict[str, Any]:
        return self.web.json(self.service, url_of(self.settings.open_library_url, *path), **query)


def _id_of(row: dict[str, Any], member: str = "key") -> str:
    return (text(row.get(member)) or "").rpartition("/")[2]
