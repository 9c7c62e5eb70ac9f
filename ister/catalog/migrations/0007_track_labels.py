from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('catalog', '0006_age_rating_and_collection'),
    ]

    operations = [
        migrations.AddField(
            model_name='stream',
            name='region',
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name='stream',
            name='script',
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name='stream',
            name='sidecar_index',
            field=models.IntegerField(default=0),
        ),
    ]
