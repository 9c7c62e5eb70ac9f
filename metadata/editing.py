"""What an admin says about an item: its fields and its match. Nothing else ever changes those."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.catalog.changes import changing_item
from ister.catalog.kinds import USER_SOURCE, ItemKind, Origin
from ister.catalog.models import ExternalId, Item, Library, Metadata
from ister.catalog.queries.metadata import FIELDS, metadata_of, winner
from ister.catalog.queries.people import items_and_makers
from ister.catalog.queries.scope import Scope
from ister.errors import IsterError
from ister.media.values import parse_date
from metadata import lookup, writing
from metadata.findings import Candidate, Subject
from metadata.models import Match, MatchState
from metadata.providers import PROVIDERS
from metadata.providers.base import MAX_NAME_LENGTH, MAX_TEXT_LENGTH, Provider
from metadata.providers.tmdb import HOW_TO_GET_A_TOKEN
from metadata.refresh import request_lookup
from metadata.subjects import load_subjects
from metadata.web import Web
from scanning.register.by_hand import regroup


@dataclass(frozen=True, slots=True)
class FieldValue:
    value: str
    source: str
    origin: int

    @property
    def is_manual(self) -> bool:
        return self.origin == Origin.MANUAL


def current_fields(item: Item) -> dict[str, FieldValue]:
    """Return the value that wins for each field that has one."""
    rows = metadata_of(Scope.of(Library.objects.all()), [item.pk])[item.pk]
    return {
        name: FieldValue(getattr(row, name), row.source, row.origin)
        for name in FIELDS
        if (row := winner(rows, name))
    }


def edit_fields(item: Item, changes: Mapping[str, str | None]) -> None:
    """Store an admin's values. None or blank text lets the files' or a provider's show again."""
    cleaned = {name: _cleaned(name, value) for name, value in changes.items()}
    with changing_item(item.pk) as change:
        manual = Metadata.objects.filter(item=item, origin=Origin.MANUAL).first()
        manual = manual or Metadata(item=item, origin=Origin.MANUAL, source=USER_SOURCE)
        for name, value in cleaned.items():
            setattr(manual, name, value)
        manual.save()
        if not any(getattr(manual, name) for name in FIELDS):
            manual.delete()
        change.described.add(item.pk)


def unmatched(library: Library | None = None) -> QuerySet[Match]:
    """Return a row, with `item` and `reason`, for each item that no provider describes."""
    siblings = Match.objects.filter(item=OuterRef("item"))
    undecided = Match.objects.filter(state__in=(MatchState.UNMATCHED, MatchState.FAILED))
    libraries = [library] if library else Library.objects.all()
    rows = undecided.filter(
        items_and_makers([one.pk for one in libraries], "item__"),
        ~Exists(siblings.filter(Q(external_id__isnull=False) | Q(pk__lt=OuterRef("pk")))),
        # It changes no result, but keeps SQLite from starting with all the items.
        item__in=undecided.values("item"),
        item__visible=True,
    )
    # Wikidata is asked about a book only for its series.
    rows = rows.exclude(provider="wikidata", item__kind=ItemKind.BOOK)
    return rows.select_related("item").order_by("item__sort_name", "pk")


def match_candidates(item: Item, term: str | None = None) -> list[Candidate]:
    """Search the item's provider, by default for its name. This waits for the network."""
    provider, subject = _provider_of(item)
    if term and term.strip():
        subject = replace(subject, names=(term.strip()[:MAX_NAME_LENGTH],), creator=None)
    found = provider.search(replace(subject, year=None), subject.names[0])
    return list({candidate.external_id: candidate for candidate in found}.values())


def pick_match(item: Item, external_id: str | None) -> int:
    """Use this id of the item's provider, or with None, say that it has no match.

    The text is fetched at once, so that a wrong id changes nothing. A job fetches the rest.
    An item of the library that has the same id becomes one with it. Return the id that remains.
    """
    provider, subject = _provider_of(item)
    scheme = provider.schemes[item.kind]
    value = _cleaned("title", external_id) or ""
    subject = replace(subject, picks={scheme: value})
    answer = lookup.ask(provider, subject, None)
    if answer.state is MatchState.UNMATCHED:
        raise IsterError(
            f"{provider.service.name} has no {item.kind} with the id {value!r}. "
            "Check the id, or search by name."
        )
    if answer.reason:
        raise IsterError(answer.reason)
    with transaction.atomic():
        if not item.matches.filter(provider=provider.name, external_id=answer.external_id):
            # A picture that was chosen among those of another work goes with that match.
            offered = item.images.filter(origin=Origin.PROVIDER, source__in=provider.sources)
            offered.update(selected=False)
        writing.record(provider, subject, lookup.question_of(provider, subject), answer)
        ExternalId.objects.filter(item=item, origin=Origin.MANUAL, scheme=scheme).delete()
        ExternalId.objects.create(item=item, origin=Origin.MANUAL, scheme=scheme, value=value)
        request_lookup(item)
        return _regrouped(item)


@transaction.atomic
def clear_pick(item: Item) -> None:
    """Go back to matching by the files' ids and names."""
    ExternalId.objects.filter(item=item, origin=Origin.MANUAL).delete()
    request_lookup(item)
    _regrouped(item)


def matched_with(item: Item) -> Item | None:
    """Return the item whose match describes this one: itself, or one that holds it."""
    if _covering(item):
        return item
    return matched_with(item.parent) if item.parent else None


def _regrouped(item: Item) -> int:
    item_id = item.pk if item.kind == ItemKind.PERSON else regroup(item)
    with changing_item(item_id) as change:
        change.described.add(item_id)  # A pick decides the title and the year.
    return item_id


def _provider_of(item: Item) -> tuple[Provider, Subject]:
    if not (found := _covering(item)):
        raise IsterError(f"This {item.kind} has no match of its own. Match what holds it instead.")
    if not found[0].is_usable():
        raise IsterError(f"There is no TMDB token. {HOW_TO_GET_A_TOKEN}")
    return found


def _covering(item: Item) -> tuple[Provider, Subject] | None:
    web = Web()
    for subject in load_subjects([item.pk] if item.kind != ItemKind.SEASON else []):
        for provider in (make(web) for make in PROVIDERS):
            is_game = item.kind == ItemKind.GAME and item.kind in provider.schemes
            if is_game or provider.covers(subject):
                return provider, subject
    return None


def _cleaned(name: str, value: str | None) -> str | None:
    if name not in FIELDS:
        raise IsterError(f"{name!r} cannot be edited. Use {', '.join(FIELDS)}.")
    text = (value or "").replace("\0", "").encode(errors="replace").decode().strip()
    limit = MAX_TEXT_LENGTH if name == "description" else MAX_NAME_LENGTH
    if len(text) > limit:
        raise IsterError(f"The {name} is longer than {limit:,} characters. Shorten it.")
    return _whole_date(text) if name == "released" and text else text or None


def _whole_date(text: str) -> str:
    """Refuse a date of which only a part is real or certain, such as 2021-13-45 or 01/02/2024."""
    date, typed_parts = parse_date(text), len(re.findall(r"\d+|[^\W\d]{3,}", text))
    if not date or len(date.split("-")) < min(typed_parts, 3):
        raise IsterError("The release date must be like 1999 or 1999-10-15, and exist.")
    return date
