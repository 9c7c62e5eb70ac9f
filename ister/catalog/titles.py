"""The title that an item is shown and sorted by."""

from collections.abc import Iterable

from ister.catalog import bulk
from ister.catalog.identity import sort_key
from ister.catalog.kinds import ItemKind, Origin
from ister.catalog.models import Item, Metadata


def refresh_titles(item_ids: Iterable[int]) -> None:
    """Call this after changing items' names or metadata.

    An admin's title wins, then an NFO's, then the name. A provider only titles an episode,
    whose file name rarely does so well.
    """
    for chunk in bulk.chunked(item_ids):
        described = Metadata.objects.filter(item__in=chunk, title__gt="").order_by("-origin", "-pk")
        best = {row[0]: row[1:] for row in described.values_list("item_id", "origin", "title")}
        changed = []
        items = Item.objects.filter(pk__in=chunk).values_list("pk", "kind", "name", "title")
        for item_id, kind, name, old_title in items:
            origin, title = best.get(item_id, (Origin.GUESS, name))
            if origin >= Origin.PROVIDER and kind != ItemKind.EPISODE:
                title = name
            if title != old_title:
                changed.append((title, sort_key(title or ""), item_id))
        bulk.update(Item, ("title", "sort_name"), changed)
