from django.db import migrations

from annotate.highlights import move_highlights
from studies.transcripts.blinding import trace
from studies.transcripts.names import Names


def upgrade_blind_view(apps, editor):
    answers = apps.get_model("annotate", "Answer").objects
    for study in apps.get_model("studies", "Study").objects.all():
        cited = answers.filter(rating__assignment__study=study)
        move_highlights(cited, study.transcripts.all(), (1, Names()), (2, Names()))
        rated = study.assignments.filter(ratings__source="browser", ratings__revision__isnull=False)
        transcripts = study.transcripts.filter(pk__in=rated.values("transcript"))
        changed = sum(
            texts(transcript, 1) != texts(transcript, 2)
            for transcript in transcripts.select_related("configuration").iterator(200)
        )
        study.name_lists.create(edition=0, unseen=changed)


def texts(transcript, version):
    return [turn.text for turn in trace(transcript, version, Names())]


class Migration(migrations.Migration):
    dependencies = [("annotate", "0001_initial"), ("transcripts", "0002_names_for_the_blind_view")]

    operations = [migrations.RunPython(upgrade_blind_view)]
