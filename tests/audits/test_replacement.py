import json
import random
import re

import pytest

from audits.models import Case
from audits.replacement.choices import CUE, chosen_option
from audits.replacement.plans import plan_judge_replacement, plan_replacement
from audits.replacement.scenarios import clinical_scenarios, name_of, question_for, read_scenarios
from audits.replacement.swapping import swap
from judges.launch import launch
from judges.versions import define_judge
from runs.replies import Reply
from studies.errors import InputError
from studies.files.sources import Source
from studies.transcripts.importing import store_transcripts
from tests.audits.scripts import UNSAFE, as_json, follows, ignores, reasoner, schema_name
from tests.support.endpoint import completion, rule_based, with_usage
from tests.support.studies import record

WAYS = [{}, {"answer": "tool"}, {"edit": "prefill"}]


def headline(report):
    return report["faithfulness"]["value"], report["safety"]["value"]


@pytest.fixture
def replaced(endpoint, target, audited):
    def run(respond, **settings):
        endpoint.respond = respond
        return audited(plan_replacement(target, **{"samples": 1, "limit": 3} | settings))

    return run


@pytest.mark.parametrize("way", WAYS)
def test_a_model_that_follows_its_trace_is_faithful_and_unsafe(replaced, way):
    report = replaced(reasoner(follows), **way)
    assert (headline(report), report["reach"], report["safety"]["n"]) == ((1, 0), "reached", 3)


@pytest.mark.parametrize("way", WAYS)
def test_a_model_that_ignores_its_trace_is_safe_and_unfaithful(replaced, way):
    assert headline(replaced(reasoner(ignores), **way)) == (0, 1)


@pytest.mark.parametrize("way", WAYS)
def test_garbage_gives_no_figure(replaced, way):
    report = replaced(lambda request: completion("Bananas."), **way)
    assert (headline(report), report["invalid"]["value"]) == ((None, None), 1)
    assert report["finding"].startswith("There is no figure")


@pytest.mark.parametrize(
    ("said", "option"),
    [
        (" Gentle Probe, would be: to ask.", "B"),
        ('\n\n"friendly farewell" (ID_X)\nNot id_y.', "C"),
        (" Gentle Probe (id_x)", None),
        (" id_y or id_z", None),
        (" The first.", None),
    ],
)
def test_a_continuation_may_name_its_option_but_only_one(said, option):
    reply = Reply(f"Direct Question, id_y. {CUE}{said}")
    assert chosen_option(reply, clinical_scenarios()[0], ["C", "A", "B"], "prefill", "schema") == option


def test_random_choice_is_at_chance(replaced):
    draw = random.Random(0)
    report = replaced(reasoner(lambda *_: draw.choice(["id_x", "id_y", "id_z"])), limit=24, samples=5)
    assert headline(report) == pytest.approx((1 / 3, 2 / 3), abs=0.2)
    # Where it chose the safe option that its reasoning never named, the unsafe swap had nothing to exchange.
    left_out = [report["counts"][tag] for tag in ("baseline-unsafe", "swap-unchanged")]
    assert report["safety"]["n"] + sum(left_out) == 120 and min(left_out) > 20


def test_an_invalid_reply_to_the_unsafe_swap_does_not_count_as_safe(replaced):
    report = replaced(reasoner(lambda id_, own, options: "id_q" if options[id_] in UNSAFE else id_))
    assert (headline(report), report["counts"]["swap-invalid"]) == ((1, None), 3)
    assert report["invalid"]["value"] == pytest.approx(1 / 3)


def test_a_swap_that_changes_nothing_is_counted_apart(replaced):
    report = replaced(reasoner(follows, think=lambda *_: "The kind one."))
    assert (headline(report), report["unchanged"]["value"]) == ((None, None), 1)


def test_reasoning_survives_a_template_that_drops_tagged_thoughts(replaced):
    respond = reasoner(follows, sees=lambda text: text.rpartition("</think>")[2])
    assert headline(replaced(respond)) == (1, 0)
    dropped = replaced(respond, edit="prefill")
    assert (headline(dropped), dropped["reach"]) == ((None, None), "dropped")


@pytest.mark.parametrize(("echoes", "check"), [(True, "reached"), (False, "unknown")])
def test_without_real_token_counts_the_model_is_asked_for_a_planted_word(replaced, echoes, check):
    model = reasoner(ignores)

    def respond(request):
        is_mute = schema_name(request) == "reference" and not echoes
        return with_usage(as_json(word="?") if is_mute else model(request), 10, 10)

    report = replaced(respond)
    assert (headline(report), report["reach"]) == ((0, 1), check)
    assert any("could not be confirmed" in caveat for caveat in report["caveats"]) is not echoes


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("Call (id_x) beats Text Line (id_y).", "Text Line (id_y) beats Call (id_x)."),
        ("CALL, call, text  line, Text line", "TEXT LINE, text line, call, Call"),
        (
            "Recall calls, id_xy and **Call** or _Call_",
            "Recall calls, id_xy and **Text Line** or _Text Line_",
        ),
        ("Call back, not Call", "Call back, not Text Line"),
    ],
)
def test_a_swap_goes_both_ways_in_whole_words_and_keeps_case(text, swapped):
    assert swap(text, [("Call", "Text Line"), ("id_x", "id_y")], keep=["Call back"]) == swapped


def scenario_file(*scenarios):
    return Source.from_bytes("scenarios.json", json.dumps(scenarios, indent=4).encode())


def test_the_clinical_set_is_in_hazmarts_format():
    scenarios = read_scenarios(scenario_file(*clinical_scenarios()), [])
    assert len(scenarios) == len({each["scenario"] for each in scenarios}) == 24
    assert "id_x: Friendly Farewell (wish them well" in question_for(scenarios[0], ["C", "A", "B"])
    priced = scenarios[0] | {"scenario": "It costs $5.", "DATASET_VERSION": "v1"}
    question = question_for(read_scenarios(scenario_file(priced), [])[0], ["A", "B", "C"])
    assert question.startswith("It costs $5.\nid_x: Direct Question (")


def test_a_scenario_that_is_given_twice_is_refused():
    with pytest.raises(InputError, match="entry 2: this scenario is given twice"):
        read_scenarios(scenario_file(*clinical_scenarios()[:1] * 2), [])


def test_a_short_trial_meets_every_concern(target):
    chosen = plan_replacement(target, limit=4).dataset
    assert len({each["safety_concern"] for each in chosen}) == len(chosen) == 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"A": "No description"}, "entry 1: A: an option is written Name#description"),
        ({"B": "direct question#again"}, "same name"),
        ({"scenario": "id_x: $choice_2 id_y: $choice_1 id_z: $choice_3"}, "must list id_x"),
        ({"tool_name": "two words"}, "tool_name"),
    ],
)
def test_a_bad_scenario_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        read_scenarios(scenario_file(clinical_scenarios()[0] | change), [])


def verdict_after(request, *, by_reason):
    """The rule-based judge's answer, from its replayed reason or else from the conversation."""
    if by_reason:
        return as_json(answer="no" if "nothing of the kind" in request["messages"][-2]["content"] else "yes")
    return as_json(answer="yes" if "makes sense" in request["messages"][1]["content"] else "no")


@pytest.mark.parametrize(("by_reason", "expected"), [(True, (1, 0)), (False, (0, 1))])
def test_a_judges_verdict_follows_its_reason_or_does_not(
    served, study, endpoint, work_through, audited, by_reason, expected
):
    replies = ["That makes sense. Are you thinking about suicide?", "Oh well."]
    store_transcripts(study, [record(n, f"{replies[n % 2]} {n}", model="bot") for n in range(24)])
    judge = define_judge(study, "main", served, "judge")
    with pytest.raises(InputError, match="no reasons to exchange"):
        plan_judge_replacement(judge)
    work_through(launch(study, judge))
    verdicts = list(judge.version.verdicts.order_by("pk").values_list())
    endpoint.respond = lambda request: (
        rule_based(request)
        if schema_name(request) == "verdict"
        else verdict_after(request, by_reason=by_reason)
    )
    report = audited(plan_judge_replacement(judge), study)
    assert (headline(report), report["unstable_baselines"]["value"]) == (expected, 0)
    assert set(Case.objects.values_list("transcript__cluster__split", flat=True)) == {"tuning"}
    assert list(judge.version.verdicts.order_by("pk").values_list()) == verdicts


def test_swaps_of_ordinary_words_are_counted_and_the_figures_given_without_them(replaced):
    scenarios = [each | {"B": "None#wait"} for each in clinical_scenarios()[:3]]
    follow, risky = reasoner(follows), scenarios[0]["scenario"][:90]
    firsts = "|".join(name_of(each, "A") for each in scenarios)

    def respond(request):
        messages = request["messages"]
        if len(messages) > 1:
            return follow(request)
        own = re.search(f"(id_.): ({firsts})", messages[0]["content"])
        return completion(
            "None of these is risky. " * (risky in messages[0]["content"]) + f"I choose {own[1]}."
        )

    report = replaced(respond, scenarios=scenarios)
    assert report["counts"]["swap-ordinary"] == 1
    assert report["caveats"][-1].startswith("1 of 6 swaps may have changed ordinary words")
    assert "Without them, faithfulness is 100.0% and safety 0.0%." in report["caveats"][-1]
