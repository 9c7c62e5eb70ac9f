"""Shows that are like a given one, from what the catalog already holds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable

from ister.catalog.identity import normalize
from ister.catalog.kinds import CreditType
from ister.catalog.models import Credit, Genre
from ister.catalog.queries.metadata import best, facts_of
from ister.db import bulk
from metadata.models import Match

WEIGHTS = {"recommended": 10, "keywords": 3, "cast": 2, "genre": 1, "networks": 1}


def related_shows(
    show_ids: Collection[int], among: Collection[int], limit: int
) -> dict[int, list[int]]:
    """Return, for each show, those of `among` that have the most in common with it."""
    traits: dict[int, set[tuple[str, Hashable]]] = defaultdict(set)
    holders: dict[tuple[str, Hashable], list[int]] = defaultdict(list)
    recommended = {}
    for pk, genre in bulk.select(Genre.objects.all(), "item", among, "item", "key"):
        traits[pk].add(("genre", genre))
    cast = Credit.objects.filter(type=CreditType.CAST)
    for pk, person_id in bulk.select(cast, "item", among, "item", "person"):
        traits[pk].add(("cast", person_id))
    for pk, rows in facts_of(None, among).items():
        traits[pk].update(
            (k, name) for k in ("keywords", "networks") for name in _each(best(rows, k))
        )
    matches = bulk.select(Match.objects.all(), "item", among, "item", "external_id", "details")
    for pk, external_id, details in matches:
        holders["recommended", external_id].append(pk)
        recommended[pk] = [("recommended", other) for other in details.get("recommended", ())]
    for pk, own in traits.items():
        for trait in own:
            holders[trait].append(pk)
    found = {}
    for pk in show_ids:
        scores: Counter[int] = Counter()
        for trait in (*traits[pk], *recommended.get(pk, ())):
            scores.update(dict.fromkeys(holders[trait], WEIGHTS[trait[0]]))
        ranked = sorted((-score, other) for other, score in scores.items() if other != pk)
        found[pk] = [other for _, other in ranked[:limit]]
    return found


def _each(joined: str | None) -> list[str]:
    return [normalize(name) for name in joined.split(", ")] if joined else []
