from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_fill_plain_columns")]

    operations = [migrations.RemoveField("metadata", "genre")]
