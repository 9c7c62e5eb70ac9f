from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('upload', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='uploadfile',
            name='crc32',
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='uploadpart',
            name='crc32',
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='uploadsession',
            name='turn',
            field=models.IntegerField(default=0),
        ),
    ]
