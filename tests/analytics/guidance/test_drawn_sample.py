"""Fitting, tuning or teaching a judge after a draw says what that costs the sample."""

from django.urls import reverse

from analytics.correction.plan import PlanOptions
from analytics.correction.planning import plan_correction
from analytics.juries.making import make_jury
from annotate.sampling import record_random_draw
from judges.launch import launch
from tests.analytics.guidance.scripted import build_study, truth
from tests.support.studies import add_verdicts, member, signed_in


def test_each_way_to_fit_a_judge_warns_of_the_drawn_transcripts_that_it_sets_aside(
    endpoint, models, work_through, command, tune_command
):
    judge = build_study(endpoint, count=48, holdout=0.25)
    study, admin = judge.study, signed_in(member(judge.study, "lead", "admin"))
    work_through(launch(study, judge))
    tuning = study.transcripts.filter(cluster__split="tuning")
    drawn = study.transcripts.exclude(pk__in=tuning.order_by("pk")[:5].values("pk"))
    pages = [
        reverse("make-jury", args=["pilot"]),
        reverse("tune", args=["pilot", judge.pk]),
        reverse("tuning-case", args=["pilot", tuning.order_by("pk").last().pk]),
    ]
    assert not make_jury(study, "early", ["careful"], "fitted").notes
    assert not any("random sample" in admin.get(page).text for page in pages)

    record_random_draw(study, list(drawn.values_list("pk", flat=True)), [])
    count = tuning.count() - 5
    lost = f"tuning side, {count} of 43 drawn transcripts"
    assert all(lost in admin.get(page).text for page in pages)
    undrawn = reverse("tuning-case", args=["pilot", tuning.order_by("pk").first().pk])
    assert "random sample" not in admin.get(undrawn).text
    # The same jury again is the version from before the draw.
    assert not make_jury(study, "early", ["careful"], "fitted").notes
    add_verdicts(study, "other", {f"t{n}": truth(n) for n in range(48)})
    assert not make_jury(study, "vote", ["careful", "other"], "vote").notes
    assert lost in command("judge", "jury", "pilot", "late", "careful", "other").err
    late = plan_correction(study, study.judges.get(name="late"), PlanOptions(size=30))
    assert any(f"set aside: {count}." in note for note in late.notes)

    assert lost in tune_command("--estimate").err
    assert lost in tune_command().err.partition("This version")[2]
    assert lost in admin.get(reverse("proposal", args=["pilot", study.proposals.get().pk])).text
