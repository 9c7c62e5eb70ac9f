from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("playback", "0001_initial")]

    operations = [
        migrations.AddField("activity", "ends_at", models.DateTimeField(null=True)),
    ]
