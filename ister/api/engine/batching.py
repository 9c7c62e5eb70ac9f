"""Makes a list cost as many queries as one of its elements.

The elements of a list are peers. A `batched` resolver is called once with all of them, and what
it returns for them becomes peers in turn, so a query costs one call for each field that it names.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Count, F, Model, QuerySet, Window
from django.db.models.functions import RowNumber

from ister.api.engine.context import Context, Peers
from ister.catalog.queries.items import grouped_by
from ister.catalog.queries.paging import Page, PageRequest, page_of
from ister.catalog.queries.scope import Scope
from ister.db.instances import instances

Row = TypeVar("Row", bound=Model)
_SCALARS = (str, int, float, type(None))


@dataclass(frozen=True, slots=True)
class Batched:
    load: Callable[..., Mapping[Any, Any]]

    def reader(self, default: object) -> Callable[..., Any]:
        """Return a resolver for one parent, which gives `default` where the mapping has nothing."""
        load = self.load

        def read(parent: Any, context: Context, **arguments: Any) -> Any:
            peers = context.peers.get(id(parent))
            if peers is None:
                peers = context.peers[id(parent)] = Peers([parent])
            question = (load, repr(arguments)) if arguments else load
            answer = peers.answers.get(question)
            if answer is None:
                try:
                    answer = load(peers.members, context, **arguments)
                    make_peers(_flattened(answer.values()), context)
                except Exception as error:  # Stored, so that the other peers do not load again.
                    answer = error
                peers.answers[question] = answer
            if isinstance(answer, Exception):
                raise answer.with_traceback(None) if parent is not peers.members[0] else answer
            return answer.get(parent.id, default)

        return read

    def each(self, pick: Callable[[Any], Any]) -> "Batched":
        """Return a resolver that gives one part of each of this one's answers."""
        return Batched(lambda *given: {pk: pick(one) for pk, one in self.load(*given).items()})


def batched(load: Callable[..., Mapping[Any, Any]]) -> Batched:
    """Mark `load(parents, context, **arguments)`, which returns a mapping by each parent's `id`.

    A parent that it leaves out gets an empty list or null.
    """
    return Batched(load)


def in_scope(load: Callable[[Scope, list[int]], Mapping[int, Any]]) -> Batched:
    """Make a resolver of one of the catalog's queries, which takes a scope and ids."""
    return Batched(lambda parents, context: load(context.scope, _ids(parents)))


def make_peers(values: Iterable[Any], context: Context) -> None:
    """Group values into peers by class and kind, so that each resolver gets only its type."""
    groups: dict[object, Peers] = defaultdict(Peers)
    known = context.peers
    for value in values:
        if (key := id(value)) not in known:
            peers = known[key] = groups[type(value), getattr(value, "kind", None)]
            peers.members.append(value)


def _flattened(values: Iterable[Any]) -> list[Any]:
    flat: list[Any] = []
    for value in values:
        if isinstance(value, list):
            flat += value
        elif isinstance(value, Page):
            flat += value.content
        elif not isinstance(value, _SCALARS):
            flat.append(value)
    return flat


def grouped(rows: QuerySet[Row], by: str, parents: Iterable[Any]) -> dict[int, list[Row]]:
    """Return the rows, in their order, by the id of the parent that their lookup `by` names."""
    return grouped_by(rows, by, _ids(parents))


def referenced(rows: QuerySet[Row], by: str, parents: Iterable[Any]) -> dict[int, Row]:
    """Return the row whose id each parent holds in its attribute `by`, if it is among `rows`."""
    wanted = {parent.id: getattr(parent, by) for parent in parents}
    ids = set(wanted.values()) - {None}
    found = {row.pk: row for row in instances(rows.filter(pk__among=ids))} if ids else {}
    return {parent_id: found[row_id] for parent_id, row_id in wanted.items() if row_id in found}


def sliced(
    rows: QuerySet[Row], by: str, parents: list[Any], start: int, stop: int
) -> dict[int, list[Row]]:
    """Like `grouped`, but with only a part of each group."""
    order: list[Any] = list(rows.query.order_by)
    place = Window(RowNumber(), partition_by=F(by), order_by=order)
    owned: QuerySet[Any] = rows.filter(**{f"{by}__among": _ids(parents)})
    wanted = owned.annotate(place=place).filter(place__gt=start, place__lte=stop).order_by()
    return grouped(rows.filter(pk__in=wanted.values("pk")), by, parents)


def paged(
    rows: QuerySet[Row], by: str, parents: list[Any], request: PageRequest, version: Hashable
) -> dict[int, Page[Row]]:
    """Like `grouped`, but with one page of each group. `version` is as for `page_of`."""
    if len(parents) == 1:  # A window reads the whole group; this reads up to the page.
        return {parents[0].id: page_of(rows.filter(**{by: parents[0].id}), request, version)}
    # "+ 0" keeps SQLite from scanning a large index only to avoid sorting the groups.
    counted = rows.filter(**{f"{by}__among": _ids(parents)}).order_by().values_list(F(by) + 0)
    totals: dict[int, int] = dict(counted.annotate(Count("pk")))
    groups = sliced(rows, by, parents, request.start, request.stop)
    return {
        parent.id: Page(groups[parent.id], totals.get(parent.id, 0), request.number, request.size)
        for parent in parents
    }


def _ids(parents: Iterable[Any]) -> list[int]:
    return [parent.id for parent in parents]
