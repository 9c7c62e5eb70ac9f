"""Gives each planned item its row: the one that its work already has, or a new one."""

from collections import defaultdict

from ister.catalog.identity import Claim, claim_as_json, item_key, sort_key
from ister.catalog.kinds import KINDS, ItemKind, ancestors_of
from ister.catalog.models import Alias, Item
from ister.db import bulk
from scanning.register import lineage
from scanning.register.matching import Matcher, Row, Work
from scanning.register.plan import Plan

# An item's key and columns hold the ids of items in earlier generations.
_GENERATION = {kind: len(ancestors_of(kind)) for kind in KINDS if kind != ItemKind.PERSON}
_ALIAS_COLUMNS = ("item_id", "text")


class ItemWriter:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._made: set[int] = set()
        self.existed: set[int] = set()
        self.shared: set[int] = set()  # Items that files outside the plan describe too.
        self.displaced: set[int] = set()  # Items that may have lost their last use.

    def write(self, plan: Plan) -> None:
        generations = defaultdict(list)
        for item in plan.items.values():
            generations[_GENERATION.get(item.kind)].append(item)
        for generation in sorted(set(_GENERATION.values())):
            kinds = {kind for kind, own in _GENERATION.items() if own == generation}
            if works := self._matcher.match(generations[generation], kinds, self._made):
                self._write_works(works)
        lineage.follow_files(plan, self._matcher.past)

    def _write_works(self, works: list[Work]) -> None:
        new, old = [w for w in works if not w.id], [w for w in works if w.id]
        for work, pk in zip(new, bulk.reserve_ids(Item, len(new)), strict=True):
            work.id = pk
        for work in works:
            for item in work.members:
                item.id = work.id
        self._made.update(work.id for work in new)
        self.existed.update(work.id for work in old)
        self._make_keys_unique([*old, *new])
        self._update(old)
        bulk.insert(
            Item,
            (*Row._fields, "id", "kind", "title", "sort_name", "year"),
            [(*(row := self._row(w)), w.id, *_shown(w.members[0].kind, row)) for w in new],
        )
        aliased = [work.id for work in old if self._matcher.rows[work.id].claim]
        stored = bulk.select(Alias.objects.all(), "item", aliased, *_ALIAS_COLUMNS, "pk")
        wanted = [(w.id, text) for w in works if w.claim for text in w.claim.aliases - {w.key}]
        bulk.reconcile(Alias, _ALIAS_COLUMNS, stored, wanted, key_length=2)
        # Note where each former item's files went, so that its user data can follow.
        successors = {pk: work.id for work in works for pk in work.replaces}
        bulk.update(Item, ("successor_id",), [(to, pk) for pk, to in successors.items()])
        self.displaced.update(successors)

    def _make_keys_unique(self, works: list[Work]) -> None:
        """Add its id to the key of a work whose namesake has that key."""
        rows, ids = self._matcher.rows, {work.id for work in works}
        holders = {r.key: pk for pk, r in rows.items() if r.library_id == self._matcher.library_id}
        kept = {work.id for work in works if holders.get(work.key) == work.id}
        taken = {key for key, pk in holders.items() if pk in kept or pk not in ids}
        for work in works:
            if work.key in taken and work.id not in kept:
                work.claim = work.claim or Claim(frozenset([work.key]))
                work.key = item_key(f"{work.key}#{work.id}")
            taken.add(work.key)

    def _update(self, works: list[Work]) -> None:
        books = [work.id for work in works if work.members[0].kind is ItemKind.BOOK]
        self.shared |= lineage.still_needed(books, self._matcher.present_ids)
        changed, rekeyed = [], []
        for work in works:
            old = self._matcher.rows[work.id]
            if (row := self._merged(work, old)) != old:
                changed.append((*row, work.id))
                self.displaced.update(pk for pk in (old.parent_id, old.person_id) if pk)
            if row.key != old.key:
                rekeyed.append((f"#{work.id}", work.id))
        bulk.update(Item, ("key",), rekeyed)  # Two may be swapping their keys.
        bulk.update(Item, Row._fields, changed)

    def _row(self, work: Work) -> Row:
        item = work.members[0]
        row = Row(
            work.key,
            self._matcher.library_id,
            item.name,
            item.parent.id if item.parent else None,
            item.person.id if item.person else None,
            item.year or 0,
            item.season,
            item.disc,
            item.number,
            item.details,
            claim_as_json(work.claim, work.key),
            True,
            None,
        )
        for other in work.members[1:]:
            row = _completed(row, self._row(Work([other], work.key)))
        return row

    def _merged(self, work: Work, old: Row) -> Row:
        row, kind = self._row(work), work.members[0].kind
        is_shared = work.id in self.shared or kind is ItemKind.SERIES
        return _completed(row, old) if is_shared and row.key == old.key and old.visible else row


def _completed(row: Row, other: Row) -> Row:
    """Fill in what only other files of the work say."""
    return row._replace(
        parent_id=row.parent_id or other.parent_id,
        stated_year=row.stated_year or other.stated_year,
        number=other.number if row.number is None else row.number,
        details=row.details or other.details,
    )


def _shown(kind: ItemKind, row: Row) -> tuple[object, ...]:
    return kind.value, row.name, sort_key(row.name), row.stated_year
