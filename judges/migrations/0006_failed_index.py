from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0005_verdicts_by_transcript"),
        ("runs", "0011_by_batch"),
        ("transcripts", "0008_erased_index"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(
                condition=models.Q(("failed", True)), fields=["version", "transcript"], name="verdicts_failed"
            ),
        ),
    ]
