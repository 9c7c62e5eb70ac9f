from django.db import migrations, models

ID = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    dependencies = [("scanning", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Upkeep",
            fields=[
                ("id", ID.clone()),
                ("walked_at", models.DateTimeField()),
                ("tidied_revision", models.BigIntegerField(default=0)),
                (
                    "directory",
                    models.OneToOneField(
                        on_delete=models.CASCADE, related_name="+", to="catalog.directory"
                    ),
                ),
            ],
        ),
    ]
