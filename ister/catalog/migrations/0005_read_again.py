from django.db import migrations, models


class Migration(migrations.Migration):
    """Files that the first readers saw count as unread. Their analysis stays."""

    dependencies = [("catalog", "0004_drop_joined_genres")]

    operations = [
        migrations.RemoveIndex("file", "file_unread"),
        migrations.AddIndex(
            "file",
            models.Index(
                condition=models.Q(read_version__lt=2),
                fields=["directory", "id"],
                name="file_unread",
            ),
        ),
    ]
