import django.db.models.deletion
import django.utils.timezone
import ister.catalog.fields
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('catalog', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='UploadSession',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('overwrite', models.BooleanField()),
                ('status', models.TextField(default='ACTIVE')),
                ('started_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('active_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('swept', models.BooleanField(default=False)),
                ('directory', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='catalog.directory')),
            ],
        ),
        migrations.CreateModel(
            name='UploadFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('relative_path', models.TextField()),
                ('path', ister.catalog.fields.ExactText()),
                ('kind', models.TextField()),
                ('size', models.BigIntegerField()),
                ('chunk_size', models.BigIntegerField()),
                ('received_bytes', models.BigIntegerField(default=0)),
                ('status', models.TextField(default='PENDING')),
                ('claimed', models.BooleanField(default=True)),
                ('handle', models.TextField(default='')),
                ('directory', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.directory')),
                ('session', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='files', to='upload.uploadsession')),
            ],
        ),
        migrations.CreateModel(
            name='UploadPart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.IntegerField()),
                ('etag', models.TextField()),
                ('file', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='upload.uploadfile')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('file', 'number'), name='one_part')],
            },
        ),
        migrations.AddIndex(
            model_name='uploadfile',
            index=models.Index(fields=['session', 'status'], name='upload_file_status'),
        ),
        migrations.AddConstraint(
            model_name='uploadfile',
            constraint=models.UniqueConstraint(condition=models.Q(('claimed', True)), fields=('directory', 'path'), name='one_claim'),
        ),
    ]
