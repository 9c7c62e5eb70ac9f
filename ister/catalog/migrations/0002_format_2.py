from django.conf import settings
from django.db import migrations, models
from django.db.models import CASCADE, SET_NULL, Index, Q
from django.utils import timezone

from ister.catalog.fields import ExactText
from ister.catalog.migrations import _columns, _people, _positions

ID = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
USER = settings.AUTH_USER_MODEL
ORIGINS = [(0, "MANUAL"), (1, "SIDECAR"), (2, "CONTENT"), (3, "PROVIDER"), (4, "GUESS")]


def refer(to, on_delete=CASCADE, related_name="+", **options):
    return models.ForeignKey(to, on_delete, related_name, **options)


def convert(apps, editor):
    # The steps change the default database, so the empty one of `move_database` must skip them.
    if not apps.get_model("catalog", "Item").objects.using(editor.connection.alias).exists():
        return
    if editor.connection.vendor == "postgresql":  # It alters no table that has checks pending.
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    _columns.fill_numbers(apps)
    _columns.split_genres(apps)
    _columns.move_provider_facts(apps)
    _positions.move_positions(apps)
    _people.free_people(apps)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial"), ("metadata", "0001_initial")]

    operations = [
        migrations.RemoveIndex("item", "item_heir"),
        migrations.RemoveIndex("item", "item_by_name"),
        migrations.RenameField("item", "heir", "successor"),
        migrations.AddField("item", "season", models.IntegerField(null=True)),
        migrations.AddField("item", "birth_year", models.IntegerField(null=True)),
        migrations.AddField("item", "claim", models.JSONField(null=True)),
        migrations.AddIndex(
            "item",
            Index(
                condition=Q(successor__isnull=False), fields=["successor"], name="item_successor"
            ),
        ),
        migrations.AddIndex(
            "item",
            Index(fields=["kind", "sort_name", "library", "visible", "year"], name="item_by_name"),
        ),
        migrations.RemoveIndex("folder", "folder_home"),
        migrations.RenameField("folder", "home", "group_folder"),
        migrations.AddField("folder", "hidden", models.BooleanField(default=False)),
        migrations.AddField("folder", "ignore_rules", models.TextField(default="")),
        migrations.AddIndex(
            "folder", Index(fields=["directory", "group_folder"], name="folder_group")
        ),
        # Files that the first readers saw count as unread. Their analysis stays.
        migrations.RemoveIndex("file", "file_unread"),
        migrations.AddIndex(
            "file",
            Index(condition=Q(read_version__lt=2), fields=["directory", "id"], name="file_unread"),
        ),
        migrations.AddField("stream", "region", models.TextField(null=True)),
        migrations.AddField("stream", "script", models.TextField(null=True)),
        migrations.AddField("stream", "sidecar_index", models.IntegerField(default=0)),
        migrations.AddField("metadata", "genres", models.JSONField(null=True)),
        migrations.AddField("metadata", "age_rating", models.TextField(null=True)),
        migrations.AddField("metadata", "collection", models.TextField(null=True)),
        migrations.AddIndex(
            "metadata",
            Index(
                condition=Q(collection__isnull=False),
                fields=["collection"],
                name="metadata_collection",
            ),
        ),
        *(
            migrations.AlterField(model, "origin", models.SmallIntegerField(choices=ORIGINS))
            for model in ("metadata", "image", "externalid")
        ),
        migrations.AddField("credit", "file", refer("catalog.file", db_index=False, null=True)),
        migrations.AlterField(
            "credit", "person", refer("catalog.item", related_name="appearances", db_index=False)
        ),
        migrations.AddIndex(
            "credit", Index(condition=Q(file__isnull=False), fields=["file"], name="credit_file")
        ),
        migrations.AddIndex(
            "credit", Index(fields=["person", "type", "item"], name="credit_of_person")
        ),
        migrations.AlterField("playlist", "user", refer(USER, null=True)),
        migrations.AddField("playlist", "file", refer("catalog.file", null=True)),
        migrations.AddField("playlist", "comment", models.TextField(null=True)),
        migrations.AddField("playlist", "created_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField("playlist", "updated_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField("queueentry", "part", models.IntegerField(default=0)),
        migrations.AddField("watchstatus", "comment", models.TextField(null=True)),
        migrations.AddField("watchstatus", "is_play", models.BooleanField(default=True)),
        migrations.CreateModel(
            "Genre",
            [
                ("id", ID.clone()),
                ("name", models.TextField()),
                ("key", ExactText()),
                ("position", models.SmallIntegerField(default=0)),
                ("item", refer("catalog.item", related_name="genres")),
            ],
            {"indexes": [Index(fields=["key", "item"], name="genre_by_key")]},
        ),
        migrations.CreateModel(
            "ChangeRecord",
            [
                ("id", ID.clone()),
                ("revision", models.BigIntegerField()),
                ("item_ids", models.JSONField(null=True)),
                ("file_ids", models.JSONField(null=True)),
                ("library", refer("catalog.library", related_name="changes", db_index=False)),
            ],
            {"indexes": [Index(fields=["library", "revision"], name="change_by_revision")]},
        ),
        migrations.CreateModel(
            "Pin",
            [
                ("id", ID.clone()),
                ("position", models.IntegerField(null=True)),
                ("path", models.TextField()),
                ("file", refer("catalog.file", SET_NULL, null=True)),
                ("item", refer("catalog.item", related_name="pins")),
            ],
        ),
        migrations.CreateModel(
            "Alias",
            [("id", ID.clone()), ("text", ExactText()), ("item", refer("catalog.item"))],
            {"indexes": [Index(fields=["text"], name="alias_by_text")]},
        ),
        migrations.CreateModel(
            "FormerFile",
            [
                ("id", ID.clone()),
                ("location", models.TextField()),
                ("size", models.BigIntegerField()),
                ("mtime_ns", models.BigIntegerField()),
                ("inode", models.BigIntegerField()),
                ("removed", models.BooleanField()),
                ("last_file_id", models.BigIntegerField()),
                ("user_row_ids", models.JSONField(null=True)),
                ("picture", models.JSONField(null=True)),
                ("item", refer("catalog.item")),
            ],
        ),
        migrations.CreateModel(
            "Loan",
            [
                ("id", ID.clone()),
                ("moved", models.JSONField()),
                ("copied", models.JSONField()),
                ("item", refer("catalog.item")),
                ("stand_in", refer("catalog.item")),
            ],
        ),
        migrations.CreateModel(
            "Favourite",
            [
                ("id", ID.clone()),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("item", refer("catalog.item", related_name="favourites")),
                ("user", refer(USER, db_index=False)),
            ],
            {
                "constraints": [
                    models.UniqueConstraint(fields=("user", "item"), name="one_favourite")
                ]
            },
        ),
        migrations.RunPython(convert),
        migrations.RemoveField("metadata", "genre"),
    ]
