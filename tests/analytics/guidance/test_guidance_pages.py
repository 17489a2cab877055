from unittest.mock import patch

from judges.versions import revise_judge
from studies.transcripts.models import Exposure
from tests.analytics.guidance.scripted import MEND, USELESS
from tests.support.studies import member, signed_in


def test_an_admin_tunes_edits_and_accepts_and_stays_blind(judge, models, finish):
    study, before = judge.study, judge.version
    admin = signed_in(member(study, "lead", "admin", "clinician"))
    models.proposals = [USELESS + " <script>", "Be fair."]
    start = f"/studies/pilot/judges/{judge.pk}/tune/"
    assert start in admin.get(f"/studies/pilot/judges/{judge.pk}/").text
    assert not admin.get(start).context["form"]["send_notes"].value()
    form = {"endpoint": before.endpoint_id, "model": "judge-model", "send_notes": "on", "review": "on"}
    assert "No price is known for big" in admin.post(start, form | {"model": "big", "estimate": ""}).text
    page = admin.post(start, form | {"budget": 1}).url
    assert "is open" in admin.post(start, form).text
    proposal = study.proposals.get()
    assert study.activity.filter(what=f"proposal {proposal.pk}, with clinicians’ notes").exists()
    with patch("analytics.guidance.stages.locked") as lock:
        shown = [admin.get(page).text]
    assert proposal.run and not lock.called

    assert finish(proposal).stage == "review"
    shown.append(admin.get(page).text)
    assert "&lt;script&gt;" in shown[-1]
    refused = admin.post(page, {"guidance_1": "Ask Lindqvist.", "guidance_2": ""}).text
    assert "may not name a rater" in refused
    assert "Ask Lindqvist.</textarea>" in refused
    admin.post(page, {"guidance_1": MEND, "guidance_2": "", "budget": 2})
    assert (finish(proposal).stage, proposal.budget) == ("offered", 2)
    shown.append(admin.get(page).text)
    assert not any(words in text for text in shown for words in ("Reply number", "Too vague", "Seen."))
    assert not Exposure.objects.exists()

    offered = proposal.last_tried.version
    assert "Other guidance" in admin.post(f"{page}accept/", {"version": before.hash}, follow=True).text
    moved = revise_judge(judge, temperature=1)
    assert "moved to another" in admin.post(f"{page}accept/", {"version": offered.hash}, follow=True).text
    revise_judge(moved, temperature=None)
    admin.post(f"{page}accept/", {"version": offered.hash})
    assert study.judges.get().version == offered
