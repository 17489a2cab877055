from django.db import migrations, models

from studies.immutability import forbid_updates_unless

# It names no other table, or SQLite could not rebuild that one.
ONLY_MOVES_A_LINK = """
    NEW.id = OLD.id AND NEW.at = OLD.at AND NEW.action = OLD.action AND NEW.what = OLD.what
    AND NEW.actor_id <=> OLD.actor_id AND NEW.person_id <=> OLD.person_id
    AND (
        (OLD.study_id IS NOT NULL AND NEW.study_id IS NULL AND NEW.former_study IS NOT NULL
         AND NEW.transcript_id <=> OLD.transcript_id AND NEW.former_transcript <=> OLD.former_transcript)
        OR
        (OLD.transcript_id IS NOT NULL AND NEW.transcript_id IS NULL AND NEW.former_transcript <=> OLD.transcript_id
         AND NEW.study_id <=> OLD.study_id AND NEW.former_study <=> OLD.former_study)
    )
"""


class Migration(migrations.Migration):
    dependencies = [("activity", "0003_imports_and_launches")]

    # Nullable columns are added in place, so SQLite keeps the trigger against deletion.
    operations = [
        migrations.AddField("entry", "former_study", models.CharField(max_length=60, null=True)),
        migrations.AddField("entry", "former_transcript", models.BigIntegerField(null=True)),
        forbid_updates_unless("activity_entry", ONLY_MOVES_A_LINK),
    ]
