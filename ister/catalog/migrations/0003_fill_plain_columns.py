from django.db import migrations
from django.db.models import F

from ister.catalog.identity import genre_rows
from ister.db import bulk


def fill(apps, editor):
    Item, Metadata, Genre = (apps.get_model("catalog", n) for n in ("Item", "Metadata", "Genre"))
    items = Item.objects.using(editor.connection.alias)
    items.filter(kind="episode").update(season=F("disc"), disc=0)
    items.filter(kind="podcast_episode", disc__gt=0).update(season=F("disc"), disc=0)
    items.filter(kind="person", year__gt=0).update(birth_year=F("year"), year=0)

    described = Metadata.objects.using(editor.connection.alias).filter(genre__gt="")
    rows = list(described.order_by("-origin", "-pk").values_list("pk", "item", "genre"))
    bulk.update(Metadata, ("genres",), [(genre.split(", "), pk) for pk, _, genre in rows])
    winning = {item_id: genre for _, item_id, genre in rows}
    genres = [(pk, *row) for pk, genre in winning.items() for row in genre_rows((genre,))]
    bulk.insert(Genre, ("item_id", "name", "key", "position"), genres)


class Migration(migrations.Migration):
    """Apart from its neighbours, as PostgreSQL alters no table whose rows were just changed."""

    dependencies = [("catalog", "0002_plain_columns")]

    operations = [migrations.RunPython(fill)]
