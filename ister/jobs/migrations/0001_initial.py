import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('catalog', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Failure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.TextField()),
                ('queue', models.TextField()),
                ('node_name', models.TextField()),
                ('message', models.TextField()),
                ('occurred_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Hold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('holder', models.TextField(unique=True)),
                ('expires_at', models.DateTimeField()),
                ('directory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='holds', to='catalog.directory')),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.TextField(unique=True)),
                ('stage', models.TextField()),
                ('subject', models.TextField(default='')),
                ('queue', models.TextField()),
                ('wanted', models.BigIntegerField(default=0)),
                ('done', models.BigIntegerField(default=0)),
                ('serving', models.BigIntegerField(null=True)),
                ('cursor', models.JSONField(null=True)),
                ('not_before', models.DateTimeField(null=True)),
                ('nudged_at', models.DateTimeField(null=True)),
                ('lease', models.TextField(null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('node_name', models.TextField(default='')),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('progress_done', models.BigIntegerField(default=0)),
                ('progress_total', models.BigIntegerField(null=True)),
                ('attempts', models.IntegerField(default=0)),
                ('error', models.TextField(default='')),
                ('given_up', models.BooleanField(default=False)),
                ('directory', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='catalog.directory')),
            ],
        ),
    ]
