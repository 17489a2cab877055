from django.db import migrations, models


def keep_decisions_that_await_a_top_up(apps, schema_editor):
    """Those that stand now go on standing after the top-up. One that has lapsed stays so."""
    Adjudication, Rating = (apps.get_model("annotate", name) for name in ("Adjudication", "Rating"))
    waiting = Adjudication.objects.filter(
        transcript__assignments__state="top_up", rubric_version=models.F("transcript__study__rubric_version")
    )
    for decision in waiting.distinct():
        ratings = list(Rating.objects.filter(pk__in=decision.rating_ids).select_related("assignment"))
        # "-" and "." are the packed codes that are no answer.
        if all(
            rating.packed.strip("-.")
            and not rating.assignment.ratings.filter(revision__gt=rating.revision).exists()
            for rating in ratings
        ):
            by_assignment = {
                rating.assignment_id: {
                    "packed": rating.packed,
                    "flagged": rating.flagged,
                    "revisions": [rating.revision, rating.revision + 1]
                    if rating.assignment.state == "top_up"
                    else [rating.revision],
                }
                for rating in ratings
            }
            decision.basis = {"format": 1, "by_assignment": by_assignment}
            decision.save(update_fields=["basis"])


class Migration(migrations.Migration):
    dependencies = [("annotate", "0002_second_blind_view")]

    operations = [
        migrations.AddField(
            model_name="adjudication",
            name="basis",
            field=models.JSONField(
                help_text="What it weighed, if it was carried over from another rubric version.", null=True
            ),
        ),
        migrations.RunPython(keep_decisions_that_await_a_top_up, migrations.RunPython.noop),
    ]
