"""Wikidata and Wikipedia: people, series, and the series that a book belongs to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ister.catalog.identity import year_of
from ister.catalog.kinds import ImageType, ItemKind, LibraryType
from ister.media.values import parse_date, parse_decimal
from metadata.findings import Candidate, Findings, RemotePicture, Subject, Text
from metadata.matching import likeness_key, namesakes
from metadata.providers.base import (
    Language,
    Provider,
    at,
    languages,
    names,
    rows,
    text,
    url_of,
    whole,
)
from metadata.web import AbsentError, wikimedia

SOURCE, ARTICLE_SOURCE, PICTURE_SOURCE = "WIKIDATA", "WIKIPEDIA", "WIKIMEDIA_COMMONS"
WIKIPEDIA = wikimedia("Wikipedia")
MAX_NAMESAKES = 6

_KIND, _OCCUPATION, _AUTHOR, _SERIES, _POSITION = "P31", "P106", "P50", "P179", "P1545"
_DATES = ("P569", "P577", "P580")  # Born, published, started.
_HUMAN = "Q5"
_BANDS = {"Q215380", "Q5741069", "Q2088357", "Q9212979", "Q216337", "Q641066", "Q42998"}
_COMICS = {"Q1004", "Q14406742", "Q21198342", "Q8274", "Q838795", "Q725377", "Q3297186", "Q213369"}
_BOOK_SERIES = {"Q277759", "Q1667921", "Q13593966", "Q7725310"}
# A person's occupations, and the id that they have in that trade's own database.
_TRADES: dict[str | None, tuple[set[str], str]] = {
    LibraryType.MUSIC: ({"Q639669", "Q177220", "Q36834", "Q488205", "Q2252262", "Q130857"}, "P434"),
    LibraryType.BOOK: ({"Q36180", "Q6625963", "Q482980", "Q49757", "Q4853732"}, "P648"),
}
Entity = dict[str, Any]


class Wikidata(Provider):
    name = "wikidata"
    service = wikimedia("Wikidata")
    sources = (SOURCE, ARTICLE_SOURCE, PICTURE_SOURCE)
    schemes = dict.fromkeys((ItemKind.PERSON, ItemKind.SERIES, ItemKind.BOOK), "wikidata")
    library_types = (LibraryType.MUSIC, LibraryType.BOOK, LibraryType.COMIC)

    # Those read since the last search.
    _entities: dict[str, Entity] | None = None

    def covers(self, subject: Subject) -> bool:
        if subject.kind == ItemKind.BOOK:
            return bool(subject.author_series and subject.creator)
        return super().covers(subject) or "wikidata" in subject.leads

    def search(self, subject: Subject, name: str) -> list[Candidate]:
        self._entities = {}
        found: dict[str, Candidate] = {}
        for language in self._label_languages():
            url = url_of(self.settings.wikidata_url, "w", "api.php")
            query: Any = {"action": "wbsearchentities", "format": "json", "limit": 20}
            reply = self.web.json(self.service, url, search=name, language=language, **query)
            if "error" in reply:
                raise self.bad_reply(text(at(reply, "error", "info")) or "it is an error")
            hits = [
                Candidate(self.required(row, "id"), titles, note=text(row.get("description")))
                for row in rows(reply, "search")
                if (titles := names([row.get("label"), at(row, "match", "text")]))
            ]
            for hit in namesakes(subject, hits)[:MAX_NAMESAKES]:
                entity = self._entity(hit.external_id)
                if _is_right_kind(subject, entity):
                    year = year_of(_date(entity)) if subject.kind == ItemKind.SERIES else None
                    authors = self._authors(entity) if subject.creator else ()
                    unknown = None if subject.kind != ItemKind.BOOK else ()
                    found[hit.external_id] = replace(hit, year=year, creators=authors or unknown)
            if found:
                break
        return list(found.values())

    def fetch(self, subject: Subject, external_id: str) -> Findings:
        entity = self._entity(external_id)
        ids = {"wikidata": text(entity.get("id")) or external_id}
        if subject.kind == ItemKind.BOOK:
            return Findings(ids=ids, details=self._place_in_series(subject, entity))
        texts, pictures = [], []
        page = url_of("https://www.wikidata.org/wiki", ids["wikidata"])
        for language in languages(self.settings):
            label = at(entity, "labels", language.short) or at(entity, "labels", "mul")
            brief = text(at(entity, "descriptions", language.short, "value"))
            title = text(at(label, "value"))
            said = Text(SOURCE, page, language.code, title, brief, released=_date(entity))
            link, summary = self._article(entity, language)
            if extract := text(summary.get("extract")):
                said = replace(said, source=ARTICLE_SOURCE, source_uri=link, description=extract)
            if url := text(at(summary, "thumbnail", "source")):
                public = self.web.last_was_public
                pictures.append(
                    RemotePicture(ImageType.COVER, PICTURE_SOURCE, url, public_only=public)
                )
            texts.append(said)
        return Findings(texts, pictures[:1], ids=ids)

    def _article(self, entity: Entity, language: Language) -> tuple[str, dict[str, Any]]:
        if title := text(at(entity, "sitelinks", f"{language.short}wiki", "title")):
            name = title.replace(" ", "_")
            base = self.settings.wikipedia_url.replace("{language}", language.short)
            with suppress(AbsentError):
                url = url_of(base, "api", "rest_v1", "page", "summary", name)
                summary = self.web.json(WIKIPEDIA, url)
                if summary.get("type") != "disambiguation":
                    return url_of(f"https://{language.short}.wikipedia.org/wiki", name), summary
        return "", {}

    def _place_in_series(self, subject: Subject, book: Entity) -> dict[str, Any]:
        own = {likeness_key(name): name for name in subject.author_series}
        for claim in rows(book, "claims", _SERIES):
            series_id = text(at(claim, "mainsnak", "datavalue", "value", "id"))
            for label in _labels(self._entity(series_id)) if series_id else ():
                if name := own.get(likeness_key(label)):
                    places = rows(claim, "qualifiers", _POSITION)
                    position = text(at(places[0], "datavalue", "value")) if places else None
                    return {"series": name, "position": parse_decimal(position)}
        return {}

    def _authors(self, entity: Entity) -> tuple[str, ...]:
        authors = sorted(_linked(entity, _AUTHOR))[:MAX_NAMESAKES]
        return names(label for author in authors for label in _labels(self._entity(author)))

    def _entity(self, entity_id: str) -> Entity:
        known = self._entities if self._entities is not None else {}
        if entity_id not in known:
            url = url_of(
                self.settings.wikidata_url, "wiki", "Special:EntityData", f"{entity_id}.json"
            )
            # One that was merged answers under its new id.
            entities = _members(self.web.json(self.service, url), "entities")
            if len(entities) != 1:
                raise self.bad_reply(f"it does not hold the entity {entity_id}")
            known[entity_id] = entities[0]
        return known[entity_id]

    def _label_languages(self) -> list[str]:
        return list(dict.fromkeys([*(one.short for one in languages(self.settings)), "en"]))


def _is_right_kind(subject: Subject, entity: Entity) -> bool:
    kinds = _linked(entity, _KIND)
    if subject.kind == ItemKind.BOOK:
        return bool(_linked(entity, _SERIES))
    if subject.kind == ItemKind.SERIES:
        return bool(
            kinds & (_COMICS if subject.library_type == LibraryType.COMIC else _BOOK_SERIES)
        )
    if _HUMAN not in kinds:
        return subject.library_type == LibraryType.MUSIC and bool(kinds & _BANDS)
    fitting, trade_id = _TRADES.get(subject.library_type, (set(), ""))
    occupations = _linked(entity, _OCCUPATION)
    return bool(not occupations or occupations & fitting or rows(entity, "claims", trade_id))


def _values(entity: Entity, property_id: str) -> Iterator[Any]:
    for claim in rows(entity, "claims", property_id):
        if claim.get("rank") != "deprecated":
            yield at(claim, "mainsnak", "datavalue", "value")


def _linked(entity: Entity, property_id: str) -> set[str]:
    return set(names(at(value, "id") for value in _values(entity, property_id)))


def _members(record: Entity, key: str) -> list[Entity]:
    """Return the values of a member that maps ids or languages to objects."""
    found = record.get(key)
    return rows(list(found.values())) if isinstance(found, dict) else []


def _labels(entity: Entity) -> tuple[str, ...]:
    return names(at(label, "value") for label in _members(entity, "labels"))


def _date(entity: Entity) -> str | None:
    """Return the date of birth, publication or start. Precision 9 is a year, and 11 a day."""
    for value in (value for property_id in _DATES for value in _values(entity, property_id)):
        length = {9: 4, 10: 7, 11: 10}.get(whole(at(value, "precision")) or 11)
        if length and (time := text(at(value, "time"))) and time.startswith("+"):
            return parse_date(time[1 : 1 + length].replace("-00", ""))
    return None
