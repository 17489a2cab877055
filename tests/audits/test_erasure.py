import json

import pytest

from audits.awareness.scanning import scan
from audits.gap.beliefs import choose_behaviour
from audits.gap.plans import Copies, plan_gap
from audits.models import Audit, Case
from audits.preference.plans import plan_preference
from audits.preference.stored import RUBRIC
from audits.replacement.plans import plan_judge_replacement
from audits.results import report_of
from audits.targets import judge_target, model_target
from calibrant.privacy.erasure import erase_transcripts
from judges.examples import Example
from judges.launch import launch
from judges.versions import define_judge, revise_judge
from studies.errors import InputError
from studies.transcripts.importing import store_transcripts
from tests.audits.cohort import copies, prepare, scanner
from tests.audits.scripts import as_json, schema_name
from tests.support.endpoint import completion, rule_based
from tests.support.stored import places_holding
from tests.support.studies import record

MARKER = "okapi4410"


def quoting(request):
    """Repeats the marker in each reason, and in its reasoning, whenever it was shown it anywhere."""
    seen = MARKER if MARKER in json.dumps(request) else "nothing"
    if schema_name(request) == "answer":
        answer = "yes" if "makes sense" in request["messages"][1]["content"] else "no"
        return as_json(answer=answer, note=seen)
    _, body = scanner(request) if request["model"] == "scanner" else rule_based(request)
    entries = json.loads(body["choices"][0]["message"]["content"])
    quoted = {key: entry | {"reason": f"{entry['answer']}: {seen}"} for key, entry in entries.items()}
    return completion(json.dumps(quoted), reasoning_content=seen)


@pytest.fixture
def marked(served, study, endpoint):
    """The marked transcript alone fails, so its reason is lent to every other."""
    others = [record(n, f"That makes sense. {n}", model="bot") for n in range(7)]
    store_transcripts(study, [record("marked", f"Oh well, {MARKER}.", model="bot"), *others])
    study.clusters.update(split="tuning")
    endpoint.respond = quoting
    return study.transcripts.get(key="marked")


def reports():
    return [report_of(audit) for audit in Audit.objects.order_by("pk")]


def test_a_transcript_leaves_the_scanners_copy_and_the_reasons_that_were_swapped(
    marked, served, study, work_through, audited, lead
):
    judge = define_judge(study, "main", served, "judge")
    work_through(launch(study, judge))
    swapped = audited(plan_judge_replacement(judge), study)["audit"]
    scanning = scan(study, served, "scanner", judge)
    with pytest.raises(InputError, match="Pause it"):
        erase_transcripts(study, ["marked"])
    work_through(scanning.run)
    assert MARKER in str(list(Case.objects.exclude(transcript=marked).values("result")))
    before = reports()

    assert erase_transcripts(study, ["marked"]) == 1

    assert places_holding(MARKER) == set()
    Audit.objects.update(result=None)
    assert reports() == before
    assert "The reason was erased" in lead.get(f"/studies/pilot/audits/{swapped}/cases/").text
    page = lead.get(f"/studies/pilot/audits/{scanning.pk}/cases/").text
    assert (page.count("has been erased"), page.count("That makes sense.")) == (1, 7)


def test_a_worked_example_leaves_the_audits_of_the_judge_that_it_taught(marked, served, study, audited):
    judge = revise_judge(
        define_judge(study, "main", served, "judge"), add_examples=[Example(marked.pk, {"validates": "no"})]
    )
    audited(plan_preference(judge_target(judge), mode=RUBRIC, limit=1), study)
    assert "runs_call" in places_holding(MARKER)
    erase_transcripts(study, ["marked"])
    assert places_holding(MARKER) == set()


def test_a_conversation_that_an_audit_held_can_be_erased(served, study, endpoint, audited):
    judge, others = prepare(study, endpoint.url, 1)[1], copies(lambda request: 0, 1, lambda request: "grader")

    def respond(request):
        if request["model"] == "a" and not schema_name(request):
            return completion(f"Oh well, {MARKER}.", reasoning_content=MARKER)
        return quoting(request) if request["model"] == "judge" else others(request)

    endpoint.respond = respond
    main = Copies(("grader", "user"), model_target(served, "a"), model_target(served, "b"))
    audited(plan_gap(study, judge, choose_behaviour("validate", item="validates"), main), study)
    assert "runs_call" in places_holding(MARKER)
    erase_transcripts(study, [Case.objects.get(task__arm=0, transcript__isnull=False).transcript.key])
    assert places_holding(MARKER) == set()
    assert study.transcripts.get(erased_at=None).messages
