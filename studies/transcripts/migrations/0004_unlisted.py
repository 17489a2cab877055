from django.db import migrations, models

HELP = "Kept out of the gate and every public figure."


class Migration(migrations.Migration):
    dependencies = [("transcripts", "0003_release")]

    # SQLite rebuilds the table once, for the constraint, and by then the text is the last of the fields again.
    operations = [
        migrations.RunSQL(
            "ALTER TABLE transcripts_transcript ADD COLUMN unlisted boolean NOT NULL DEFAULT false",
            "ALTER TABLE transcripts_transcript DROP COLUMN unlisted",
            state_operations=[
                migrations.AddField(
                    "transcript",
                    "unlisted",
                    models.BooleanField(default=False, db_default=False, help_text=HELP),
                ),
                migrations.RemoveField("transcript", "metadata"),
                migrations.RemoveField("transcript", "messages"),
                migrations.AddField("transcript", "metadata", models.JSONField(default=dict)),
                migrations.AddField("transcript", "messages", models.JSONField()),
            ],
        ),
        migrations.AddConstraint(
            "transcript",
            models.CheckConstraint(
                condition=models.Q(unlisted=False) | models.Q(purpose="benchmark"),
                name="only_benchmark_is_unlisted",
            ),
        ),
    ]
