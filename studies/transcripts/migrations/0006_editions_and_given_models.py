from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transcripts", "0005_omissions"),
    ]

    operations = [
        migrations.AddField(
            model_name="transcript",
            name="adopted_at",
            field=models.DateTimeField(help_text="When it was imported into this edition too.", null=True),
        ),
        migrations.AddField(
            model_name="transcript",
            name="from_edition",
            field=models.PositiveIntegerField(help_text="The earlier one that it was made in.", null=True),
        ),
        migrations.AddField(
            model_name="transcript",
            name="model_since",
            field=models.PositiveSmallIntegerField(
                help_text="The first `NameList` under which it has a model, if it was read without one.",
                null=True,
            ),
        ),
    ]
