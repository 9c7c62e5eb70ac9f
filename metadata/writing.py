"""Swaps a provider's answer into the catalog. Nothing goes before its replacement is at hand."""

from collections.abc import Collection, Mapping
from dataclasses import astuple, fields

from django.db.models import Q, QuerySet
from django.utils import timezone

from ister.catalog.changes import Change, changing_item
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import ExternalId, Image, Item, Metadata
from ister.db import bulk
from metadata import downloads
from metadata.cast import write_cast
from metadata.findings import Findings, Subject, Text
from metadata.lookup import Answer, delay_after, delay_after_failure, is_same_item
from metadata.models import Match, MatchState, WantedImage
from metadata.providers.base import Provider

_TEXT_COLUMNS = ("item_id", *(field.name for field in fields(Text)))
_PROVIDER = Origin.PROVIDER.value


def record(provider: Provider, subject: Subject, question: str, answer: Answer) -> None:
    with changing_item(subject.item_id) as change:
        change.items.clear()  # A failure changes nothing that anyone sees.
        episode_ids = [slot.item_id for slot in subject.episodes]
        present = Item.objects.filter(pk__among=[subject.item_id, *episode_ids])
        item_ids = set(present.values_list("pk", flat=True))
        if subject.item_id not in item_ids:
            return
        match, _ = Match.objects.select_for_update().get_or_create(
            item_id=subject.item_id, provider=provider.name, defaults={"question": question}
        )
        is_same = is_same_item(match, question)
        attempts = match.attempts + 1 if is_same and match.state == answer.state else 1
        match.state, match.reason, match.attempts = answer.state, answer.reason, attempts
        if answer.state is MatchState.FAILED:
            # The old question stays, so that the old data is still known to be another item's.
            match.due_at = timezone.now() + delay_after_failure(attempts)
            match.save()
            return
        keeps_data = answer.external_id == match.external_id if answer.findings else is_same
        if match.external_id is not None and not keeps_data:
            _forget(change, provider, subject.item_id)
            match.external_id, match.details = None, {}
        slots = {
            slot.item_id: f"{subject.leads['tmdb']}/{subject.number}/{slot.date or slot.number}"
            for slot in subject.episodes
            if slot.item_id in item_ids
        }
        _forget_renumbered(change, provider, slots)
        delay = delay_after(attempts) if answer.state is MatchState.UNMATCHED else None
        if findings := answer.findings:
            episodes = {pk: found for pk, found in findings.episodes.items() if pk in item_ids}
            _write(change, provider, {subject.item_id: findings, **episodes}, match.forced)
            _note_episodes(provider, slots, episodes)
            match.external_id, match.details = answer.external_id, dict(findings.details)
            # An episode that has just aired may be missing there, or still without its text.
            is_whole = len(episodes) == len(slots) and all(map(_is_described, episodes.values()))
            match.attempts = 0 if is_whole else attempts
            delay = provider.renew_after if is_whole else delay_after(attempts)
        match.question, match.forced = question, False
        match.due_at = None if delay is None else timezone.now() + delay
        match.save()
        change.items.add(subject.item_id)


def _is_described(findings: Findings) -> bool:
    return any(said.title or said.description for said in findings.texts)


def _write(change: Change, provider: Provider, found: Mapping[int, Findings], forced: bool) -> None:
    # Written anew, as the order of the rows is the order of the languages.
    Metadata.objects.filter(
        item__among=list(found), origin=_PROVIDER, source__in=provider.sources
    ).delete()
    texts = [(pk, *astuple(said)) for pk, findings in found.items() for said in findings.texts]
    bulk.insert(Metadata, _TEXT_COLUMNS, texts, origin=_PROVIDER)
    _own_ids(provider, found).delete()
    ids = [(pk, s, value) for pk, one in found.items() for s, value in one.ids.items() if value]
    bulk.insert(ExternalId, ("item_id", "scheme", "value"), ids, origin=_PROVIDER)
    pictures = [(pk, picture) for pk, findings in found.items() for picture in findings.pictures]
    downloads.want(pictures, again=forced)
    if provider.gives_cast:
        write_cast(change, {pk: findings.cast for pk, findings in found.items()})
    change.described.update(found)


def _forget_renumbered(change: Change, provider: Provider, slots: Mapping[int, str]) -> None:
    stored = Match.objects.filter(provider=provider.name)
    for pk, item_id, question in bulk.select(stored, "item", slots, "pk", "item", "question"):
        if question != slots[item_id]:
            _forget(change, provider, item_id)
            stored.filter(pk=pk).delete()


def _note_episodes(
    provider: Provider, slots: Mapping[int, str], found: Mapping[int, Findings]
) -> None:
    """Record which episodes were found when their season was asked for."""
    stored = Match.objects.filter(item__among=list(slots), provider=provider.name)
    stored.filter(item__among=list(found)).delete()
    rows = []
    for pk in sorted(slots.keys() - set(stored.values_list("item", flat=True))):
        row = Match(item_id=pk, provider=provider.name, question=slots[pk])
        if pk in found:
            row.state, row.details = MatchState.MATCHED, dict(found[pk].details)
            row.external_id = row.details["place"]
        else:
            row.state = MatchState.UNMATCHED
            row.reason = f"Its season at {provider.service.name} has no such episode."
        rows.append(row)
    Match.objects.bulk_create(rows)


def _forget(change: Change, provider: Provider, item_id: int) -> None:
    """Delete what a provider said about a wrongly matched item, and about a show's episodes."""
    parts = Item.objects.filter(kind__in=(ItemKind.SEASON, ItemKind.EPISODE))
    children = list(parts.filter(parent=item_id).values_list("pk", flat=True))
    below = children + [pk for (pk,) in bulk.select(parts, "parent", children, "pk")]
    item_ids = [item_id, *below]
    own = Q(item__among=item_ids, origin=_PROVIDER, source__in=provider.sources)
    Metadata.objects.filter(own).delete()
    Image.objects.filter(own, selected=False, dismissed=False).delete()
    WantedImage.objects.filter(item__among=item_ids, source__in=provider.sources).delete()
    _own_ids(provider, item_ids).delete()
    Match.objects.filter(item__among=below, provider=provider.name).delete()
    if provider.gives_cast:
        write_cast(change, dict.fromkeys(item_ids, ()))
    change.described.update(item_ids)


def _own_ids(provider: Provider, item_ids: Collection[int]) -> QuerySet[ExternalId]:
    schemes = {*provider.schemes.values(), *provider.other_schemes}
    return ExternalId.objects.filter(
        item__among=list(item_ids), origin=_PROVIDER, scheme__in=schemes
    )
