import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('catalog', '0001_initial'),
        ('jobs', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Cuts',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('starts_ms', models.JSONField()),
                ('file', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.file')),
            ],
        ),
        migrations.CreateModel(
            name='DetectionOptOut',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('show', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.item')),
            ],
        ),
        migrations.CreateModel(
            name='FullWalk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('finished_at', models.DateTimeField()),
                ('directory', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.directory')),
            ],
        ),
        migrations.CreateModel(
            name='SeasonClaim',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='jobs.job')),
                ('season', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.item')),
            ],
        ),
        migrations.CreateModel(
            name='StoredFingerprint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.IntegerField()),
                ('version', models.SmallIntegerField()),
                ('finished', models.BooleanField()),
                ('data', models.BinaryField()),
                ('file', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.file')),
            ],
        ),
        migrations.CreateModel(
            name='WalkRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('path', models.TextField()),
                ('confirmed_gone', models.BooleanField(default=False)),
                ('directory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.directory')),
            ],
        ),
    ]
