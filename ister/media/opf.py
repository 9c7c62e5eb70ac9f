"""What a package file (OPF) says about its book, inside an EPUB or beside it."""

from typing import Any

from ister.media.facts import Description
from ister.media.languages import language_code
from ister.media.markup import attributes_of, name_of, plain_text
from ister.media.text import clean_text, distinct
from ister.media.values import details_of, parse_date, parse_decimal, parse_isbn, split_names

_RIGHT_TO_LEFT = {"rtl": True, "ltr": False}


class PackageFields:
    """The elements of a package's metadata, each with what other elements add to it."""

    def __init__(self, package: Any) -> None:
        elements = [
            (
                name_of(element),
                (clean_text(element.text) or "").replace("\xa0", " "),
                attributes_of(element),
            )
            for section in package.iterchildren("{*}metadata")
            for element in section.iterdescendants("{*}*")
        ]
        added: dict[str, dict[str, str]] = {}
        for _, text, own in elements:
            if target := own.get("refines", "").removeprefix("#"):
                added.setdefault(target, {})[own.get("property", "")] = text
        self._elements = [(n, t, own | added.get(own.get("id", ""), {})) for n, t, own in elements]

    def texts(self, name: str, attribute: str = "", *wanted: str | None) -> tuple[str, ...]:
        """Return the texts of the elements whose `attribute` has a wanted value. None: absent."""
        return distinct(
            text
            for found, text, own in self._elements
            if found == name and (not attribute or own.get(attribute) in wanted)
            if text != "Unknown"  # calibre's word for no value.
        )

    def named(self, name: str) -> str | None:
        """Return the value of a meta element in the form of EPUB 2 or of EPUB 3."""
        for _, text, own in self._elements:
            if name in (own.get("name"), own.get("property")):
                return clean_text(own.get("content", text))
        return None

    def series(self) -> tuple[str | None, float | None]:
        if series := self.named("calibre:series"):
            return series, parse_decimal(self.named("calibre:series_index"))
        for _, text, own in self._elements:
            is_series = own.get("collection-type", "series") == "series" and "refines" not in own
            if text and own.get("property") == "belongs-to-collection" and is_series:
                return text, parse_decimal(own.get("group-position"))
        return None, None


def describe_package(package: Any) -> Description:
    fields = PackageFields(package)
    texts = fields.texts
    series, series_index = fields.series()
    dates = texts("date", "event", None, "publication", "original-publication")
    isbn = next(filter(None, map(parse_isbn, texts("identifier"))), None)
    title = next(iter(texts("title", "title-type", None, "main") or texts("title")), None)
    narrators = split_names(texts("creator", "role", "nrt") + texts("contributor", "role", "nrt"))
    spine = package.find("{*}spine")
    direction = "" if spine is None else spine.get("page-progression-direction", "")
    return Description(
        title=title and " ".join(title.split()),
        text=plain_text(next(iter(texts("description")), None)),
        released=next(filter(None, map(parse_date, dates)), None),
        language=next(filter(None, map(language_code, texts("language"))), None),
        genres=texts("subject"),
        authors=split_names(texts("creator", "role", None, "aut")),
        series=series,
        series_index=series_index,
        narrators=narrators,
        details=details_of(
            publisher=texts("publisher"), narrators=narrators, keywords=texts("tag")
        ),
        right_to_left=_RIGHT_TO_LEFT.get(direction),
        ids={"isbn": isbn} if isbn else {},
    )
