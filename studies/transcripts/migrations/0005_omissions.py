import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transcripts", "0004_unlisted"),
    ]

    operations = [
        migrations.CreateModel(
            name="Omission",
            fields=[
                (
                    "transcript",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="omission",
                        serialize=False,
                        to="transcripts.transcript",
                    ),
                ),
                ("reason", models.TextField(help_text="For the public.")),
            ],
        ),
        migrations.AddIndex(
            model_name="transcript",
            index=models.Index(
                condition=models.Q(("unlisted", True)), fields=["study"], name="transcripts_unlisted"
            ),
        ),
    ]
