"""Format 2 has columns for what format 1 kept in borrowed columns, joined texts and JSON."""

from django.db.models import F

from ister.catalog.identity import genre_rows
from ister.db import bulk

LEADS = ("recommended", "wikidata", "place")


def fill_numbers(apps):
    items = apps.get_model("catalog", "Item").objects
    items.filter(kind="episode").update(season=F("disc"), disc=0)
    items.filter(kind="podcast_episode", disc__gt=0).update(season=F("disc"), disc=0)
    items.filter(kind="person", year__gt=0).update(birth_year=F("year"), year=0)


def split_genres(apps):
    Metadata, Genre = apps.get_model("catalog", "Metadata"), apps.get_model("catalog", "Genre")
    described = Metadata.objects.filter(genre__gt="")
    rows = list(described.order_by("-origin", "-pk").values_list("pk", "item", "genre"))
    bulk.update(Metadata, ("genres",), [(genre.split(", "), pk) for pk, _, genre in rows])
    winning = {item_id: genre for _, item_id, genre in rows}
    genres = [(pk, *row) for pk, genre in winning.items() for row in genre_rows((genre,))]
    bulk.insert(Genre, ("item_id", "name", "key", "position"), genres)


def move_provider_facts(apps):
    """Move TMDB's facts from each match to its first description, where NFO files rank too."""
    Match, Metadata = apps.get_model("metadata", "Match"), apps.get_model("catalog", "Metadata")
    described = Metadata.objects.filter(source="TMDB")
    first_rows = dict(described.order_by("-pk").values_list("item", "pk"))
    matches = Match.objects.filter(provider="tmdb")
    facts, leads = [], []
    for pk, item_id, details in matches.values_list("pk", "item", "details"):
        if item_id in first_rows:
            leads.append(({key: details.pop(key) for key in LEADS if key in details}, pk))
            columns = details.pop("content_rating", None), details.pop("collection_name", None)
            rest = {key: value for key, value in details.items() if value is not None}
            facts.append((*columns, rest or None, first_rows[item_id]))
    bulk.update(Metadata, ("age_rating", "collection", "details"), facts)
    bulk.update(Match, ("details",), leads)
