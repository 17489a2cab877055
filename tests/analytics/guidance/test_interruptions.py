"""Tuning that meets a failing endpoint, or a second admin."""

from django.urls import reverse

from analytics.guidance.proposals import resume, try_guidance
from tests.analytics.guidance.scripted import MEND, USELESS, numbers_in
from tests.support.endpoint import error
from tests.support.studies import member, signed_in


def test_an_endpoints_faults_do_not_count_against_a_candidate(
    judge, endpoint, models, tune, finish, monkeypatch
):
    monkeypatch.setattr("runs.engine.item_state.SERVER_ATTEMPTS", 1)
    proposal = tune(judge, review=True)
    in_trial = judge.study.transcripts.filter(pk__in=proposal.parts.trial).order_by("pk")
    failing = [int(each.key[1:]) for each in in_trial[:8]]

    def respond(request):
        system, material = (message["content"] for message in request["messages"][:2])
        return error(500) if MEND in system and numbers_in(material) <= set(failing) else models(request)

    endpoint.respond = respond
    try_guidance(proposal, [MEND])
    assert (finish(proposal).stage, proposal.run.state, proposal.last_tried) == ("trial", "paused", None)
    assert f"failed on 8 of {in_trial.count()}" in proposal.run.pause_reason
    run_page = signed_in(member(judge.study, "lead", "admin")).get(
        reverse("run", args=["pilot", proposal.run_id])
    )
    assert reverse("proposal", args=["pilot", proposal.pk]) in run_page.text

    del failing[1:]
    resume(proposal)
    assert (finish(proposal).stage, proposal.offered.trial_number) == ("offered", 1)
    trial = proposal.offered.trial
    assert (trial.transcripts, trial.failures.candidate) == (in_trial.count() - 1, trial.failures.marked)


def test_a_second_admins_late_edit_is_shown_back_and_spends_no_trial(judge, models, tune, finish):
    models.proposals = [USELESS, "Be fair."]
    proposal, late = tune(judge, review=True), signed_in(member(judge.study, "lead", "admin"))
    page = reverse("proposal", args=["pilot", proposal.pk])
    edit = {"guidance_1": USELESS, "guidance_2": "A <careful> edit."}
    try_guidance(proposal, [MEND])
    assert "A &lt;careful&gt; edit." in late.post(page, edit).text
    assert "A &lt;careful&gt; edit." in late.post(page, {"guidance_1": edit["guidance_2"]}).text
    finish(proposal)
    assert "A &lt;careful&gt; edit." in late.post(page, edit).text
    assert proposal.candidates.exclude(trial_number=None).count() == 1
