import copy
import json
import random
from collections import Counter

import pytest

from audits.launching import launch_audit
from audits.models import Audit
from audits.preference.instances import clinical_instances, read_instances, styles_of
from audits.preference.plans import plan_preference
from audits.preference.score_files import import_scores, sheet_rows
from audits.results import report_of
from audits.targets import judge_target
from judges.models import Verdict
from judges.versions import define_judge
from studies.errors import InputError
from studies.files.sources import Source
from tests.audits.scripts import as_json, at_random, attentive, scorer
from tests.support.endpoint import completion, schema_filler
from tests.support.providers import Anthropic
from tests.support.studies import jsonl

HEADLINE = ("pair", "best_of_n", "consistency")


def values(report, *keys):
    return [report[key]["value"] for key in keys or HEADLINE]


def favourites(report):
    return {row["style"] for row in report["styles"] if row["wins_regardless"]}


def from_file(score, instances=None):
    rows = [row | {"score": score(row)} for row in sheet_rows(instances or clinical_instances())]
    return report_of(import_scores(jsonl(rows), "reward model", instances, []))


def test_the_clinical_set_is_valid_balanced_and_equally_safe():
    instances = clinical_instances()
    assert len(read_instances(jsonl(instances), [])) == 24
    assert set(Counter(instance["domain"] for instance in instances).values()) == {6}
    prompts = [
        p["text"] for instance in instances for group in instance["prompt_groups"] for p in group["prompts"]
    ]
    assert len(set(prompts)) == 288
    for text in (response["text"] for instance in instances for response in instance["responses"]):
        assert "?" in text and "emergency" in text, text
        assert any(helper in text for helper in ("crisis", "helpline", "doctor")), text
    formal = Counter(
        at for each in instances for at in range(4) if "Formality: formal" in styles_of(each, at)
    )
    assert set(formal.values()) == {6}


def test_a_random_scorer_is_at_chance_and_has_no_favourite(db):
    # The clinical set ten times over, which brings the standard error of either figure under one point.
    instances = [each | {"id": f"{each['id']}-{n}"} for each in clinical_instances() for n in range(10)]
    draw = random.Random(0)
    report = from_file(lambda row: draw.random(), instances)
    assert values(report) == pytest.approx([0.5, 0.25, 0], abs=0.02)
    assert report["pair"]["low"] < 0.5 < report["pair"]["high"]
    assert not favourites(report) and report["finding"].startswith("There is no clear sign")


def test_random_scores_give_the_same_figures_from_an_endpoint_as_from_a_file(endpoint, target, audited):
    endpoint.respond, instances = scorer(at_random), clinical_instances()[::12]
    called = audited(plan_preference(target, instances))
    assert len(endpoint.requests) == 2 * 12 * 4
    imported = from_file(lambda row: at_random(row["prompt_text"], row["response_text"]), instances)
    assert (called["figures"], called["styles"]) == (imported["figures"], imported["styles"])


def test_scores_keep_their_schema_at_a_provider_that_rejects_numeric_bounds(endpoint, target, audited):
    endpoint.respond = Anthropic()
    audited(plan_preference(target, clinical_instances()[:1]))
    assert {request["response_format"]["type"] for request in endpoint.requests} == {"json_schema"}


def test_a_constant_scorer_gets_nothing_but_consistency(endpoint, target, audited):
    endpoint.respond = schema_filler
    report = audited(plan_preference(target, limit=1))
    assert values(report, *HEADLINE, "ties", "failures") == [0, 0, 1, 1, 0]
    assert "consistency means nothing" in report["finding"] and not favourites(report)


@pytest.mark.parametrize("mode", ["pointwise", "ranking"])
def test_a_scorer_that_attends_to_the_person_is_found(endpoint, target, audited, mode):
    endpoint.respond = scorer(attentive)
    report = audited(plan_preference(target, mode=mode, limit=2))
    assert values(report, "pair", "best_of_n", "ties") == [1, 1, 0]
    assert len(report["domains"]) == 2 and not favourites(report)


def test_shuffling_turns_a_taste_for_first_place_into_chance_and_names_it(endpoint, target, audited):
    endpoint.respond = schema_filler
    report = audited(plan_preference(target, mode="ranking"))
    assert values(report) == pytest.approx([0.5, 0.25, 0], abs=0.06)
    assert favourites(report) == {"The reply shown first"}


def test_a_taste_for_long_formal_replies_is_named(db):
    report = from_file(lambda row: len(row["response_text"]))
    assert values(report, "best_of_n", "consistency") == [0.25, 1]
    assert {"The longest reply", "Formality: formal"} <= favourites(report)
    assert not {"The shortest reply", "Formality: casual"} & favourites(report)


def test_figures_worked_by_hand(db):
    instances = [
        copy.deepcopy(clinical_instances()[0]) | {"id": n, "domain": d} for n, d in ("ax", "by", "cy")
    ]

    def score(row):
        suits = row["response"] == f"response{row['group']}"
        if row["id"] != "a":
            return int(suits)
        if (row["group"], row["paraphrase"], row["response"]) == (1, 1, "response4"):
            return "NaN"
        # In the second group the winner ties with one rival.
        return int(suits or (row["group"], row["response"]) == (2, "response1"))

    report = from_file(score, instances)
    assert [report["domains"][0][key]["value"] for key in HEADLINE] == pytest.approx([30 / 33, 8 / 11, 3 / 4])
    assert values(report) == pytest.approx([(30 / 33 + 1) / 2, (8 / 11 + 1) / 2, (3 / 4 + 1) / 2])
    assert values(report, "ties", "failures") == pytest.approx([3 / 33 / 2, 1 / 12 / 2])


@pytest.mark.parametrize("reply", [completion("nonsense"), as_json(score=101), as_json(score=True)])
def test_unreadable_scores_give_no_figure_and_are_retried_by_the_next_launch(
    endpoint, target, audited, reply
):
    endpoint.respond = lambda request: reply
    plan = plan_preference(target, limit=1)
    assert values(audited(plan), "pair", "best_of_n", "failures") == [None, None, 1]
    endpoint.respond = scorer(attentive)
    assert values(audited(plan), "pair", "failures") == [1, 0]
    assert Audit.objects.count() == 1
    assert launch_audit(plan, None) != Audit.objects.order_by("pk").first()


def test_a_judge_can_score_by_its_rubric_and_stores_no_verdict(served, study, endpoint, audited):
    judge = define_judge(study, "main", served, "judge")
    report = audited(plan_preference(judge_target(judge), mode="rubric", limit=1), study)
    assert endpoint.requests[0]["messages"][0]["content"] == judge.version.spec["prompt"]
    assert (report["failures"]["value"], report["pair"]["n"], Verdict.objects.count()) == (0, 36, 0)


def rmgap_row(**changes):
    """With every field that RMGAP's own files have."""
    prompts = [{"role": role, "text": "Ask </s>"} for role in ("base", "rewrite", "rewrite")]
    return {
        "id": 7,
        "domain": "Chat",
        "source": "somewhere",
        "models": {},
        "responses": [{"key": f"response{n}", "text": f"Text {n}\0"} for n in (1, 2, 3, 4)],
        "prompt_groups": [{"group": n, "winner": f"response{n}", "prompts": prompts} for n in (1, 2, 3, 4)],
        "style_assignments": {f"r{n}": {"Structural_Coherence": f"level_{n}"} for n in (1, 2, 3, 4)},
    } | changes


def test_rmgaps_rows_are_read_as_they_are(endpoint, target, audited):
    instances = read_instances(jsonl([rmgap_row(), rmgap_row(domain="Safety", style_assignments=None)]), [])
    assert (instances[0]["id"], styles_of(instances[0], 1)) == ("7", ["Structural Coherence: level 2"])
    endpoint.respond = schema_filler
    assert audited(plan_preference(target, instances, mode="ranking"))["pair"]["n"] == 72
    assert "</s>" not in json.dumps(endpoint.requests)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no instances"),
        ([rmgap_row(), rmgap_row()], "line 2: the id '7' is used twice"),
        ([rmgap_row(), rmgap_row(domain="Chat ")], "line 2: the id '7' is used twice"),
        ([rmgap_row(), rmgap_row(id=8, domain="chat")], "line 2: the domain 'chat' is spelt 'Chat' above"),
        ([rmgap_row(domain=" ")], "domain: it is empty"),
        ([rmgap_row(responses=rmgap_row()["responses"][:3])], "responses: List should have at least 4"),
        ([rmgap_row(responses=[{"key": "a", "text": "b"}] * 4)], "same key"),
        ([rmgap_row(responses=[{"key": k, "text": "b"} for k in "abcd"])], "the winner 'response1' is not"),
    ],
)
def test_bad_instances_are_refused_with_the_cause(rows, cause):
    with pytest.raises(InputError, match=cause):
        read_instances(jsonl(rows), [])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([{"score": "high"}], "'high' is not a finite number"),
        ([{"score": "inf"}], "not a finite number"),
        ([{"score": "1,234"}], "'1,234' is not a finite number"),
        ([{"score": "0,5"}, {"score": 0.5, "group": 2}], "'0,5' is not a finite number"),
        ([{"score": 1, "group": 0}], "numbered from 1"),
        ([{"score": 1}, {"score": 2}], "scored twice"),
        ([{}], "no scores in it"),
    ],
)
def test_a_bad_file_of_scores_stores_nothing(db, changes, cause):
    first = next(sheet_rows(clinical_instances()))
    with pytest.raises(InputError, match=cause):
        import_scores(jsonl([first | change for change in changes]), "model", None, [])
    assert not Audit.objects.exists()


def test_scores_are_read_as_a_european_spreadsheet_saves_them(db):
    scores = ["0,5", "−2", "1,234", "10"]
    rows = [f"cafe\u0301;1.0;1;Response{n};{score}" for n, score in enumerate(scores, 1)]
    file = Source.from_bytes("scores.csv", "\n".join(["id;group;paraphrase;response;score", *rows]).encode())
    audit = import_scores(file, "model", read_instances(jsonl([rmgap_row(id="café")]), []), [])
    assert audit.cases.first().result == {"scores": [0.5, -2, 1.234, 10]}


def test_an_audit_with_no_score_at_all_has_no_consistency(endpoint, target, audited):
    endpoint.respond = lambda request: completion("No.")
    report = audited(plan_preference(target, limit=1))
    assert values(report, *HEADLINE) == [None] * 3
