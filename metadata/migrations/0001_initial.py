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
            name='Pace',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('service', models.TextField(unique=True)),
                ('next_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Enclosure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('mime_type', models.TextField(default='')),
                ('public_only', models.BooleanField(default=False)),
                ('settled', models.BooleanField(default=False)),
                ('error', models.TextField(default='')),
                ('item', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='enclosure', to='catalog.item')),
            ],
        ),
        migrations.CreateModel(
            name='Feed',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('final_url', models.TextField(default='')),
                ('active', models.BooleanField(default=True)),
                ('etag', models.TextField(default='')),
                ('last_modified', models.TextField(default='')),
                ('digest', models.TextField(default='')),
                ('cover_url', models.TextField(null=True)),
                ('public_only', models.BooleanField(default=False)),
                ('refreshed_at', models.DateTimeField(null=True)),
                ('error', models.TextField(default='')),
                ('item', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='feed', to='catalog.item')),
            ],
        ),
        migrations.CreateModel(
            name='WantedImage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('type', models.TextField()),
                ('source', models.TextField()),
                ('url', models.TextField()),
                ('public_only', models.BooleanField(default=False)),
                ('attempts', models.IntegerField(default=0)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.item')),
            ],
        ),
        migrations.CreateModel(
            name='Match',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('provider', models.TextField()),
                ('question', models.TextField(default='')),
                ('external_id', models.TextField(null=True)),
                ('state', models.TextField()),
                ('reason', models.TextField(default='')),
                ('details', models.JSONField(default=dict)),
                ('forced', models.BooleanField(default=False)),
                ('attempts', models.IntegerField(default=0)),
                ('due_at', models.DateTimeField(null=True)),
                ('item', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='matches', to='catalog.item')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('item', 'provider'), name='one_match')],
            },
        ),
    ]
