from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("upload", "0001_initial")]

    operations = [
        migrations.AddField("uploadfile", "crc32", models.BigIntegerField(null=True)),
        migrations.AddField("uploadpart", "crc32", models.BigIntegerField(null=True)),
        migrations.AddField("uploadsession", "turn", models.IntegerField(default=0)),
    ]
