import django.db.models.deletion
from django.db import migrations, models

import ister.catalog.fields

ORIGINS = [(0, "MANUAL"), (1, "SIDECAR"), (2, "CONTENT"), (3, "PROVIDER"), (4, "GUESS")]
ID = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
CASCADE = django.db.models.deletion.CASCADE


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial")]

    operations = [
        migrations.RemoveIndex("item", "item_heir"),
        migrations.RenameField("item", "heir", "successor"),
        migrations.AddIndex(
            "item",
            models.Index(
                condition=models.Q(successor__isnull=False),
                fields=["successor"],
                name="item_successor",
            ),
        ),
        migrations.RemoveIndex("folder", "folder_home"),
        migrations.RenameField("folder", "home", "group_folder"),
        migrations.AddIndex(
            "folder", models.Index(fields=["directory", "group_folder"], name="folder_group")
        ),
        migrations.AddField("item", "season", models.IntegerField(null=True)),
        migrations.AddField("item", "birth_year", models.IntegerField(null=True)),
        migrations.AddField("metadata", "genres", models.JSONField(null=True)),
        *(
            migrations.AlterField(model, "origin", models.SmallIntegerField(choices=ORIGINS))
            for model in ("metadata", "image", "externalid")
        ),
        migrations.CreateModel(
            "Genre",
            [
                ("id", ID.clone()),
                ("name", models.TextField()),
                ("key", ister.catalog.fields.ExactText()),
                ("position", models.SmallIntegerField(default=0)),
                ("item", models.ForeignKey("catalog.item", CASCADE, related_name="genres")),
            ],
            options={"indexes": [models.Index(fields=["key", "item"], name="genre_by_key")]},
        ),
        migrations.CreateModel(
            "ChangeRecord",
            [
                ("id", ID.clone()),
                ("revision", models.BigIntegerField()),
                ("item_ids", models.JSONField(null=True)),
                ("file_ids", models.JSONField(null=True)),
                (
                    "library",
                    models.ForeignKey(
                        "catalog.library", CASCADE, db_index=False, related_name="changes"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["library", "revision"], name="change_by_revision")]
            },
        ),
    ]
