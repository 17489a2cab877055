"""Work that was done on version 1's blind view."""

import pytest

from analytics.calibration import current_calibration
from annotate.blind_views import bring_up_to_date, change_names
from annotate.changes import Citation, quotation
from annotate.models import Answer
from judges.launch import launch
from judges.verdicts import mixed_verdicts_warning
from runs.models import Endpoint
from studies.accounts.models import User
from studies.models import Study
from studies.transcripts.blinding import blind_view, trace
from studies.transcripts.names import Names
from tests.stored.version_1.installation import installation  # noqa: F401
from tests.support.endpoint import schema_filler
from tests.support.studies import signed_in

pytestmark = pytest.mark.on_one_database


@pytest.fixture
def pilot(installation):  # noqa: F811
    return Study.objects.get(slug="pilot")


def test_the_admin_is_told_what_the_upgrade_changed(pilot):
    admin = signed_in(User.objects.get(username="lead"))
    assert "See which" in admin.get("/studies/pilot/blind-view/").text
    [reread] = admin.get("/studies/pilot/blind-view/changed/").context["rereads"]
    [(_, then, now)] = reread.turns
    assert "You gave [name hidden] tablets" in then and "You gave Gemma 20 tablets, so llama 112" in now


def test_a_page_that_version_1_served_still_highlights_the_right_words(pilot):
    assignment = pilot.assignments.get(rater__username="zoë")
    start = trace(assignment.transcript, 1, Names())[1].text.index("frightening")
    cited = Citation(turn=2, start=start, end=start + len("frightening"))
    bring_up_to_date([cited], assignment)
    assert quotation(cited.model_dump(), blind_view(assignment.transcript)) == "frightening"


def test_a_change_of_names_undoes_nothing_and_new_verdicts_record_it(pilot, endpoint, work_through):
    Endpoint.objects.filter(judgeversion__study=pilot).update(base_url=endpoint.url)
    endpoint.respond, judge = schema_filler, pilot.judges.get(name="close")

    def highlights():
        turns = blind_view(pilot.transcripts.get(key="t0"))
        return {row.pk: quotation(row.evidence[0], turns) for row in Answer.objects.exclude(evidence=[])}

    before = highlights()
    change_names(pilot, [("Alder", "exempt"), ("Reply", "everywhere")])
    assert highlights() == before
    work_through(launch(pilot, judge))
    assert len(endpoint.requests) == 4
    assert all("[name hidden] number" in request["messages"][1]["content"] for request in endpoint.requests)
    assert set(judge.version.verdicts.values_list("blinding_version", flat=True)) == {1, 102}
    assert mixed_verdicts_warning(judge.version).endswith("blind view with edition 1 of the study’s names.")
    judge.version.verdicts.filter(blinding_version=1).update(blinding_version=2)
    judge.version.verdicts.update(parser_version=2)
    assert mixed_verdicts_warning(judge.version).startswith(
        "The names that the blind view hides were changed"
    )
    assert current_calibration(pilot, judge).decision == "pass"
