from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0004_juries"),
        ("runs", "0011_by_batch"),
        ("transcripts", "0003_release"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="verdict",
            index=models.Index(fields=["version", "transcript"], name="verdicts_by_transcript"),
        ),
    ]
