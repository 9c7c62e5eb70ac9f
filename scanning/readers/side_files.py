"""What Calibre, Audiobookshelf and Mylar keep beside books and comics."""

import json
import re
from typing import Any, BinaryIO

from msgspec.structs import replace

from ister.catalog.kinds import ItemKind
from ister.media.facts import ChapterMark, Description, Facts, UnreadableError
from ister.media.languages import language_code
from ister.media.markup import parse_root, plain_text
from ister.media.opf import describe_package
from ister.media.streams import read_whole
from ister.media.text import MAX_METADATA_BYTES, clean_text, distinct, read_metadata_text
from ister.media.values import details_of, parse_date, parse_decimal, parse_isbn, split_names

_BOOK = ItemKind.BOOK.value
_SERIES_AND_NUMBER = re.compile(r"(.+) #(\S+)")
_MAX_SECONDS = 10**7


def read_opf(stream: BinaryIO) -> Facts:
    data = read_whole(stream, MAX_METADATA_BYTES, "The OPF file")
    package, warning = parse_root(data, "package", "The OPF file")
    described = replace(describe_package(package), subject=_BOOK)
    return Facts(format="opf", descriptions=(described,), warning=warning)


def read_summary(stream: BinaryIO) -> Facts:
    text = plain_text(read_metadata_text(stream, "The description"))
    return Facts(format="txt", descriptions=(Description(subject=_BOOK, text=text),))


def read_narrators(stream: BinaryIO) -> Facts:
    names = split_names(read_metadata_text(stream, "The list of narrators").split("\n"))
    described = Description(subject=_BOOK, narrators=names, details=details_of(narrators=names))
    return Facts(format="txt", descriptions=(described,))


def read_audiobookshelf(stream: BinaryIO) -> Facts:
    fields = _Fields(stream, "metadata.json")
    series = fields.text("series")
    numbered = _SERIES_AND_NUMBER.fullmatch(series or "")
    narrators = split_names(fields.texts("narrators", "narrator"))
    isbn = parse_isbn(fields.text("isbn"))
    described = Description(
        subject=_BOOK,
        title=fields.text("title"),
        tagline=fields.text("subtitle"),
        text=plain_text(fields.text("description")),
        released=parse_date(fields.text("publisheddate", "publishedyear")),
        language=language_code(fields.text("language") or ""),
        genres=fields.texts("genres"),
        authors=split_names(fields.texts("authors", "author")),
        series=numbered[1].strip() if numbered else series,
        series_index=parse_decimal(numbered[2]) if numbered else None,
        narrators=narrators,
        details=details_of(
            narrators=narrators, publisher=fields.text("publisher"), keywords=fields.texts("tags")
        ),
        ids={"isbn": isbn} if isbn else {},
    )
    chapters = tuple(
        ChapterMark(round(start * 1000), 0, _text(row.get("title")))
        for row in fields.values("chapters")
        if isinstance(row, dict) and (start := parse_decimal(_text(row.get("start")))) is not None
        if 0 <= start < _MAX_SECONDS
    )
    return Facts(format="json", descriptions=(described,), chapters=chapters)


def read_mylar(stream: BinaryIO) -> Facts:
    fields = _Fields(stream, "series.json")
    described = Description(
        subject=ItemKind.SERIES.value,
        title=fields.text("name"),
        text=plain_text(fields.text("description_text", "description_formatted")),
        released=parse_date(fields.text("year")),
        age_rating=fields.text("age_rating"),
        details=details_of(publisher=fields.text("publisher"), status=fields.text("status")),
    )
    return Facts(format="json", descriptions=(described,))


class _Fields:
    """The members of a JSON object, at its top or under "metadata", whatever their types."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        try:
            top = json.loads(read_metadata_text(stream, name), strict=False)
        except (ValueError, RecursionError) as error:
            where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise UnreadableError(
                f"The file is not valid JSON{where}. Correct it, or have it written again."
            ) from error
        if not isinstance(top, dict):
            raise UnreadableError("The file holds no JSON object. Have it written again.")
        self._members = {key.lower(): value for key, value in top.items()}
        for inner in self.values("metadata")[:1]:
            if isinstance(inner, dict):
                self._members |= {key.lower(): value for key, value in inner.items()}

    def values(self, name: str) -> list[Any]:
        value = self._members.get(name)
        return value if isinstance(value, list) else [value]

    def texts(self, *names: str) -> tuple[str, ...]:
        return distinct(_text(value) for name in names for value in self.values(name))

    def text(self, *names: str) -> str | None:
        return next(iter(self.texts(*names)), None)


def _text(value: object) -> str | None:
    if isinstance(value, dict):  # A person or a series, in the form of Audiobookshelf's API.
        name, number = (value.get(key) for key in ("name", "sequence"))
        value = f"{name} #{number}" if name and number else name
    if type(value) not in (str, int, float):
        return None
    # JSON can spell half a surrogate pair, which no database stores.
    return clean_text(str(value).encode(errors="ignore").decode().replace("\xa0", " "))
