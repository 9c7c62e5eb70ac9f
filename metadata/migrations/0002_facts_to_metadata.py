from django.db import migrations

from ister.db import bulk

LEADS = ("recommended", "wikidata", "place")


def move(apps, editor):
    """Move TMDB's facts from each match to its first description, where NFO files rank too."""
    Match, Metadata = apps.get_model("metadata", "Match"), apps.get_model("catalog", "Metadata")
    described = Metadata.objects.using(editor.connection.alias).filter(source="TMDB")
    first_rows = dict(described.order_by("-pk").values_list("item", "pk"))
    matches = Match.objects.using(editor.connection.alias).filter(provider="tmdb")
    facts, leads = [], []
    for pk, item_id, details in matches.values_list("pk", "item", "details"):
        if item_id in first_rows:
            leads.append(({key: details.pop(key) for key in LEADS if key in details}, pk))
            columns = details.pop("content_rating", None), details.pop("collection_name", None)
            rest = {key: value for key, value in details.items() if value is not None}
            facts.append((*columns, rest or None, first_rows[item_id]))
    bulk.update(Metadata, ("age_rating", "collection", "details"), facts)
    bulk.update(Match, ("details",), leads)


class Migration(migrations.Migration):
    dependencies = [("metadata", "0001_initial"), ("catalog", "0006_age_rating_and_collection")]

    operations = [migrations.RunPython(move)]
