from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_read_again")]

    operations = [
        migrations.AddField("metadata", "age_rating", models.TextField(null=True)),
        migrations.AddField("metadata", "collection", models.TextField(null=True)),
        migrations.AddIndex(
            "metadata",
            models.Index(
                condition=models.Q(("collection__isnull", False)),
                fields=["collection"],
                name="metadata_collection",
            ),
        ),
    ]
