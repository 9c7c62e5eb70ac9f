"""Decides which planned items are one work, and which stored item each work is.

The works follow from the present files alone, so they are those of a fresh scan. Where files that
are not in the plan could change them, the plan is made again with those files.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ister.catalog import identity
from ister.catalog.identity import Claim, item_key, stored_claim
from ister.catalog.kinds import KINDS, Origin
from ister.catalog.models import Alias, ExternalId, Item, Pin, WatchStatus
from ister.db import bulk
from scanning.register import lineage
from scanning.register.plan import Plan, PlannedItem


class MoreFilesNeededError(Exception):
    def __init__(self, file_ids: set[int]) -> None:
        self.file_ids = file_ids


class Row(NamedTuple):
    key: str
    library_id: int | None
    name: str
    parent_id: int | None
    person_id: int | None
    stated_year: int | None
    season: int | None
    disc: int
    number: float | None
    details: Any
    claim: Any
    visible: bool
    successor_id: int | None


@dataclass(slots=True, eq=False)
class Work:
    members: list[PlannedItem]  # The one that names it comes first.
    key: str
    claim: Claim | None = None  # None if it says no more than `key`.
    id: int = 0
    replaces: list[int] = field(default_factory=list)


def pins_of(file_ids: Collection[int]) -> dict[int, dict[tuple[str, int | None], int]]:
    """Return the items that an admin put each file in, by kind and position."""
    columns = ("item__kind", "position", "item_id")
    pins = bulk.grouped(Pin.objects.order_by("pk"), "file", file_ids, *columns)
    return {file_id: {row[:2]: row[2] for row in rows} for file_id, rows in pins.items()}


class Matcher:
    def __init__(
        self,
        library_id: int,
        plan: Plan,
        past: lineage.Lineage,
        present_ids: set[int],
        considered: set[int],
    ) -> None:
        self.library_id = library_id
        self.present_ids = present_ids
        self.rows: dict[int, Row] = {}  # Of the stored items that were looked at.
        self._plan = plan
        self.past = past
        self._considered = considered
        self._claims: dict[int, Claim] = {}
        self._kinds: dict[int, str] = {}
        self._load(
            Item.objects.all(), "pk", past.touched | {i.pin for i in plan.items.values() if i.pin}
        )
        picks = ExternalId.objects.filter(origin=Origin.MANUAL).exclude(value="")
        self._picks = bulk.grouped(picks, "item", past.touched, "scheme", "value")

    def match(
        self, items: Sequence[PlannedItem], kinds: Collection[str], new_ids: Collection[int]
    ) -> list[Work]:
        """Return the works of these items, whose parents have their ids. Some of those are new."""
        by_key = defaultdict(list)
        wanted: set[str] = set()
        for item in items:
            key = _key(item)
            by_key[key].append(item)
            # No row can have a key that holds an id which was only just made.
            if not (item.parent and item.keyed_by_parent and item.parent.id in new_ids):
                wanted.update(self._claim(key, item).aliases if item.ids else (key,))
        touched = {pk for pk in self.past.touched if self._kinds[pk] in kinds}
        near = touched | {item.pin for item in items if item.pin}
        near |= self._find(wanted.union(*(self._claims[pk].aliases for pk in near)))
        taken = {alias for pk in near for alias in self._claims[pk].aliases}
        works, planned = [], []
        for key, alike in by_key.items():
            item = alike[0]
            if alike[1:] or key in taken or item.ids or item.pin or item in self.past.former:
                planned += [(one, self._claim(key, one)) for one in alike]
            else:
                says_more = item.traits or (item.person and not _is_part(item))
                works.append(Work(alike, key, self._claim(key, item) if says_more else None))
        if planned or touched:
            if self._picks:
                planned = self._with_picks(planned)
                near |= self._find({a for _, claim in planned for a in claim.aliases} - wanted)
            works += self._settle(planned, near)
        return works

    def _settle(self, planned: list[tuple[PlannedItem, Claim]], near: set[int]) -> list[Work]:
        contested = self._contested([claim for _, claim in planned], sorted(near))
        left = {
            pk
            for _, claim in planned
            for pk in claim.former
            if claim.keys.isdisjoint(self._claims[pk].keys)
            or self.rows[pk].library_id not in (self.library_id, None)
        }
        # A file that leaves an item may take it along, unless other files stay.
        below = lineage.files_below(contested | left)
        if absent := set().union(*below.values()) - self._considered:
            raise MoreFilesNeededError(absent)
        bound = lineage.still_needed(contested | left, self.present_ids)
        elsewhere = {pk for pk in bound if self.rows[pk].library_id != self.library_id}
        claims = [c._replace(pin=0) if c.pin in elsewhere else c for _, c in planned]
        claims += self._pinned_claims(near - elsewhere)
        works = []
        for group in identity.group_claims(claims):
            if members := [planned[n] for n in group if n < len(planned)]:
                claim = identity.joined([claims[n] for n in group])
                members.sort(key=lambda member: self._naming_order(member[0], member[1], claim.pin))
                works.append(Work([item for item, _ in members], min(members[0][1].keys), claim))
        self._assign(works, near - elsewhere, bound)
        for work in works:
            # Files outside the plan have stated the rest.
            if work.claim and work.id in near and work.id not in contested | left:
                work.claim = identity.joined([work.claim, self._claims[work.id]])
        return works

    def _contested(self, claims: list[Claim], near: list[int]) -> set[int]:
        """Return the stored items that may have to be split or merged."""
        everything = [*(self._claims[pk] for pk in near), *claims]
        contested = set()
        for group in identity.related_claims(everything) if near else ():
            stored = [near[n] for n in group if n < len(near)]
            whole = identity.joined([everything[n] for n in group])
            if stored[1:] or whole.pin or not whole.is_uniform:
                contested.update(stored)
        return contested | {claim.pin for claim in claims if claim.pin}

    def _assign(self, works: list[Work], near: set[int], bound: set[int]) -> None:
        """Give each work the stored item that has the best right to it, if there is one."""
        by_alias = defaultdict(set)
        for pk in near:
            for alias in self._claims[pk].aliases:
                by_alias[alias].add(pk)
        claims = {work: work.claim for work in works if work.claim}
        # An item follows its files, so a file that takes their former name does not get it.
        following = {pk for c in claims.values() for pk in c.former} - bound - self.past.doubtful
        options: list[tuple[int, Work, int]] = []
        for work, claim in claims.items():
            named = {pk for alias in claim.aliases for pk in by_alias[alias]}
            for pk in named | claim.former | ({claim.pin} - {0}):
                if (
                    rank := self._rank(claim, pk, pk in named, pk in following, pk in bound)
                ) is not None:
                    options.append((rank, work, pk))
        rivals = Counter(pk for _, _, pk in options)
        played = self._played([work for _, work, pk in options if rivals[pk] > 1])

        def order(option: tuple[int, Work, int]) -> tuple[object, ...]:
            rank, work, pk = option
            plays = played.get(work, (0, 0))
            # The history of a film or an episode is that of the file which was played.
            if (
                rank == _RENAMED
                and plays[0]
                and not KINDS[self._kinds[pk]].parts_label
                and not own[work]
            ):
                rank = _KEPT
            return rank, *plays, pk not in self._picks, pk

        own = Counter(work for rank, work, _ in options if rank < _RENAMED)
        given = set()
        for _, work, pk in sorted(options, key=order):
            if not work.id and pk not in given:
                work.id = pk
                given.add(pk)
        for rank, work, pk in sorted(options, key=order, reverse=True):
            if pk not in given and pk not in bound and rank != _SAME_KEY:
                work.replaces.append(pk)

    def _rank(self, claim: Claim, pk: int, named: bool, follows: bool, bound: bool) -> int | None:
        stored = self._claims[pk]
        if pk == claim.pin:
            return _PINNED
        if pk in claim.former and named:
            return _KEPT
        if not follows and self.rows[pk].library_id == self.library_id:
            if identity.share_id(claim, stored):
                return _SAME_ID
            if identity.share_key(claim, stored):
                return _SAME_KEY
        return _RENAMED if pk in claim.former and not bound else None

    def _played(self, works: list[Work]) -> dict[Work, tuple[int, int]]:
        """Rank works that want one item: by how many of their files were played, then by age."""
        files = {w: [pk for item in w.members for pk in self._files_of[item]] for w in works}
        file_ids = {pk for own in files.values() for pk in own}
        played = {
            row[0] for row in bulk.select(WatchStatus.objects.all(), "file", file_ids, "file")
        }
        return {
            w: (-len(played.intersection(own)), min(own, default=0)) for w, own in files.items()
        }

    @cached_property
    def _files_of(self) -> dict[PlannedItem, list[int]]:
        found = defaultdict(list)
        for link in self._plan.links:
            item: PlannedItem | None = link.item
            while item:
                found[item].append(link.file_id)
                item = item.parent
        return found

    def _naming_order(self, item: PlannedItem, claim: Claim, pin: int) -> tuple[object, ...]:
        """Put first the member that names the work. After a merge by hand, the target's does."""
        key = min(claim.keys)
        is_target = bool(pin) and self.rows[pin].key in (key, f"{key}#{pin}")
        was_target = is_target and self.rows[pin].name == item.name
        return (
            not was_target,
            not is_target,
            not item.year,
            key,
            -len(claim.traits),
            min(claim.paths),
        )

    def _claim(self, key: str, item: PlannedItem) -> Claim:
        traits = item.traits
        if item.person and item.person.ids and not _is_part(item):
            traits += item.person.ids  # Namesakes' works of one title are two.
        return identity.claim_of(key, _scope(item), item.ids, traits)._replace(
            paths=frozenset([item.file.path] if item.file else ()),
            pin=item.pin,
            former=frozenset(self.past.former.get(item, ())),
        )

    def _with_picks(
        self, planned: list[tuple[PlannedItem, Claim]]
    ) -> list[tuple[PlannedItem, Claim]]:
        """Add the id that an admin picked for an item to the files that are still in it."""
        stated = {
            (pk, *pair) for item, claim in planned for pk in claim.former for pair in item.ids
        }
        found = []
        for item, claim in planned:
            picked = [
                (scheme, value)
                for pk in claim.former
                if not claim.keys.isdisjoint(self._claims[pk].keys)
                for scheme, value in self._picks.get(pk, ())
                # Where the files disagree, the pick is about those that have its id.
                if scheme not in dict(item.ids) or (pk, scheme, value) not in stated
            ]
            more = identity.claim_of(min(claim.keys), _scope(item), picked, ())
            found.append((item, identity.joined([claim, more])))
        return found

    def _pinned_claims(self, near: set[int]) -> list[Claim]:
        """Return what pinned items stand for, which holds also once their files have gone."""
        pinned = [pk for pk in near if self._claims[pk].pin]
        paths = bulk.grouped(Pin.objects.all(), "item", pinned, "path")
        return [self._claims[pk]._replace(paths=frozenset(own)) for pk, own in paths.items()]

    def _find(self, aliases: set[str]) -> set[int]:
        items = Item.objects.filter(library=self.library_id)
        # Given the library, SQLite would start from all its items until it has statistics.
        others = bulk.select(Alias.objects.all(), "text", aliases, "item_id", "item__library")
        aliased = {pk for pk, library_id in others if library_id == self.library_id}
        found = aliased | self._load(items, "key", aliases)
        self._load(items, "pk", aliased - self.rows.keys())
        return found

    def _load(self, items: Any, column: str, values: Iterable[Any]) -> set[int]:
        found = bulk.select(items, column, values, "pk", "kind", *Row._fields)
        for pk, kind, *columns in found:
            row = self.rows[pk] = Row(*columns)
            self._kinds[pk], self._claims[pk] = kind, stored_claim(pk, row.key, row.claim)
        return {row[0] for row in found}


# The rights that a work can have to a stored item, the best first.
_PINNED, _KEPT, _SAME_ID, _SAME_KEY, _RENAMED = range(5)


def _is_part(item: PlannedItem) -> bool:
    return item.parent is not None and item.keyed_by_parent


def _key(item: PlannedItem) -> str:
    if item.parent is not None and item.keyed_by_parent:
        return item_key(item.kind, item.parent.id, *item.key)
    return item_key(item.kind, *item.key)


def _scope(item: PlannedItem) -> str:
    return item_key(item.kind, item.parent.id if item.parent and item.keyed_by_parent else None)
