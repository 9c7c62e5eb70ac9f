import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

ID = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField("user", "max_age", models.PositiveSmallIntegerField(null=True)),
        migrations.AddField("user", "only_granted", models.BooleanField(default=False)),
        migrations.AddField("user", "times_shut_out", models.PositiveIntegerField(default=0)),
        migrations.CreateModel(
            name="AppPassword",
            fields=[
                ("id", ID.clone()),
                ("encrypted", models.TextField(unique=True)),
                ("label", models.TextField(default="")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=models.CASCADE,
                        related_name="app_passwords",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
    ]
