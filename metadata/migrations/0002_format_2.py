from django.conf import settings
from django.db import migrations, models

ID = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    dependencies = [("metadata", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="PlaylistReceipt",
            fields=[
                ("id", ID.clone()),
                ("source", models.TextField()),
                ("their_id", models.TextField()),
                ("content", models.JSONField()),
                ("written_at", models.DateTimeField(null=True)),
                (
                    "playlist",
                    models.ForeignKey(
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="catalog.playlist",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", ID.clone()),
                ("source", models.TextField()),
                ("plays", models.IntegerField()),
                ("played_at", models.DateTimeField(null=True)),
                ("position_ms", models.BigIntegerField()),
                ("position_at", models.DateTimeField(null=True)),
                ("favourite", models.BooleanField()),
                ("rating", models.SmallIntegerField(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="+", to="catalog.item"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
    ]
