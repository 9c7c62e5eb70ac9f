from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0007_track_labels")]

    operations = [migrations.AddField("queueentry", "part", models.IntegerField(default=0))]
