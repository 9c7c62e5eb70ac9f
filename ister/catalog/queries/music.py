"""What tags say about albums, tracks and artists besides their titles."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ister.catalog.identity import stem_key
from ister.catalog.kinds import PERFORMING, CreditType, FileRole, ItemKind, Origin
from ister.catalog.models import Credit, ExternalId, File, Item, Metadata
from ister.catalog.queries.items import grouped_by
from ister.catalog.queries.metadata import BEST_FIRST
from ister.catalog.queries.people import (
    credit_rows,
    credited_ids,
    makers_of,
    people_by_id,
    people_of,
)
from ister.catalog.queries.scope import Scope
from ister.catalog.queries.stretches import stretches_of
from ister.db.prepared import prepared
from ister.media.facts import ReplayGain

_MUSICBRAINZ: dict[str, str] = {
    ItemKind.TRACK: "musicbrainz_recording",
    ItemKind.ALBUM: "musicbrainz_release",
    ItemKind.PERSON: "musicbrainz_artist",
}


@dataclass(frozen=True, slots=True)
class Tagged:
    artist_credit: str | None  # As printed.
    sort_name: str | None
    original_release_date: str | None
    disc_subtitle: str | None
    side_position: str | None  # On a record, such as "B2".
    replay_gain: ReplayGain | None


class Described(NamedTuple):
    tagged: Tagged
    artists: list[Item]
    composers: list[Item]
    musicbrainz_id: str | None


def described(scope: Scope, items: Collection[Item]) -> dict[int, Described]:
    """Return all that this module knows of each item, in fewer queries than one by one."""
    item_ids = [item.pk for item in items]
    credits = defaultdict(list)
    for pk, person_id, role in credit_rows(item_ids, scope, (*PERFORMING, CreditType.COMPOSER)):
        credits[pk].append((person_id, role))
    credited = [pk for own in credits.values() for pk, _ in own]
    people = people_by_id(scope, [*credited, *(item.person_id for item in items)])
    tags = _tagged(scope, items, people)
    known_as = {(pk, scheme): value for pk, scheme, value in _musicbrainz_ids(item_ids)}
    found = {}
    for item in items:
        own = credits.get(item.pk, ())
        artist_ids = [pk for pk, role in own if role in PERFORMING] or [item.person_id or 0]
        found[item.pk] = Described(
            tags[item.pk],
            [people[pk] for pk in artist_ids if pk in people],
            [people[pk] for pk, role in own if role not in PERFORMING and pk in people],
            known_as.get((item.pk, _MUSICBRAINZ.get(item.kind))) or None,
        )
    return found


def tagged(scope: Scope, items: Collection[Item]) -> dict[int, Tagged]:
    """Return what the tags say of each item. Of several files, the first to say a thing counts."""
    return _tagged(scope, items, people_by_id(scope, (item.person_id for item in items)))


def _tagged(
    scope: Scope, items: Collection[Item], artists: Mapping[int, Item]
) -> dict[int, Tagged]:
    details: dict[int, dict[str, Any]] = defaultdict(dict)
    for pk, own in _details([item.pk for item in items], scope):
        details[pk] = own | details[pk]
    found = {}
    for item in items:
        said = details[item.pk]
        artist, gain = artists.get(item.person_id or 0), said.get("replay_gain")
        found[item.pk] = Tagged(
            said.get("credit", artist.title if artist else None),
            said.get("sort_title"),
            said.get("first_released"),
            said.get("disc_title"),
            said.get("side_place"),
            ReplayGain(*gain) if gain else None,
        )
    return found


def artists_of(scope: Scope, items: Collection[Item]) -> dict[int, list[Item]]:
    """Return the artists of albums or tracks, in order. Only a shared album has credits."""
    return makers_of(scope, items, PERFORMING)


def composers_of(scope: Scope, track_ids: Iterable[int]) -> dict[int, list[Item]]:
    return people_of(scope, credited_ids(scope, track_ids, [CreditType.COMPOSER]))


def composed_by(person_id: int) -> QuerySet[Credit, int]:
    """Return the ids of a composer's tracks, to filter visible items by."""
    credits = Credit.objects.filter(person=person_id, type=CreditType.COMPOSER)
    return credits.values_list("item_id", flat=True)


def lyrics_files(scope: Scope, track_ids: Iterable[int]) -> dict[int, list[File]]:
    """Return the files that may hold each track's lyrics: those beside it, then its own."""
    # A track of a cue sheet has none, as those of its file are the whole album's.
    whole = [
        stretch
        for own in stretches_of(scope, track_ids).values()
        for stretch in own
        if stretch.length_ms >= stretch.file_ms and not stretch.start_ms
    ]
    files = scope.files().select_related("directory")
    audio = {file.pk: file for file in files.filter(pk__among=[s.file_id for s in whole])}
    folder_ids = {file.folder_id for file in audio.values()}
    beside = defaultdict(list)
    for folder_id, own in grouped_by(_lrc_files(scope), "folder_id", folder_ids).items():
        for lrc in own:
            beside[folder_id, stem_key(lrc.path)].append(lrc)
    found: dict[int, list[File]] = defaultdict(list)
    for stretch in whole:
        if file := audio.get(stretch.file_id):
            for name in (file.path, f"{file.path}.lrc"):  # Song.lrc, or Song.mp3.lrc.
                found[stretch.item_id] += beside.get((file.folder_id, stem_key(name)), ())
            if file.facts.tags and file.facts.tags.has_lyrics:
                found[stretch.item_id].append(file)
    return found


@prepared
def _details(item_ids: Iterable[int], scope: Scope) -> QuerySet[Any, Any]:
    rows = Metadata.objects.filter(
        scope.from_no_hidden_file(), origin=Origin.CONTENT, details__isnull=False
    )
    return rows.filter(item__among=item_ids).order_by(*BEST_FIRST).values_list("item", "details")


@prepared
def _musicbrainz_ids(item_ids: Iterable[int]) -> QuerySet[Any, Any]:
    rows = ExternalId.objects.filter(item__among=item_ids, scheme__in=_MUSICBRAINZ.values())
    return rows.order_by("-origin", "-pk").values_list("item", "scheme", "value")  # The best last.


def _lrc_files(scope: Scope) -> QuerySet[File]:
    return scope.files().filter(role=FileRole.LYRICS).order_by("sort_name")
