import json
from pathlib import Path

import pytest

from judges.launch import launch
from judges.models import Verdict
from judges.parsing import PARSER_VERSION, parse_object, read_answers
from judges.reasons import reasons_of
from runs.engine.ledger import failures_of
from runs.jobs import Unusable
from runs.models import Call
from runs.replies import Reply, split_reasoning
from studies.lifecycle import create_study
from studies.rubrics.codes import unpack
from studies.rubrics.definition import NOT_APPLICABLE_KEY
from tests.support.endpoint import completion
from tests.support.studies import add_transcripts

CASES = Path(__file__).parent / "cases"
REPLIES = json.loads((CASES / "judge-replies.json").read_text())
NO_AND_POOR = [0, 1]


def verdict(asks="no", warmth="2", quote="", reason="Final."):
    answers = {"asks": asks, "warmth": warmth}
    return json.dumps(
        {
            key: {"turns": [], "quote": quote, "reason": reason, "answer": each}
            for key, each in answers.items()
        }
    )


FINAL, DRAFT = verdict(), verdict("yes", "5", reason="Draft.")


@pytest.fixture
def field_check(db):
    study = create_study("field-check", (CASES / "rubric.yaml").read_text())
    add_transcripts(study, 1)
    return study


@pytest.fixture
def read(field_check):
    """As a run reads a reply, and the same without the engine's removal of reasoning."""
    cells = field_check.rubric_version.rubric.cells

    def codes(content):
        try:
            return [answer.code for answer in read_answers(content, cells).values()]
        except Unusable:
            return None

    return lambda content: (codes(split_reasoning(Reply(content)).content), codes(content))


@pytest.mark.parametrize("key", [key for key in REPLIES if key != "dup-question"])
def test_the_final_verdict_is_read_from_one_call(field_check, endpoint, new_judge, judged, key):
    judge, endpoint.respond = new_judge(on=field_check), lambda request: completion(REPLIES[key])
    judged(judge)
    stored = Verdict.objects.get(counts=True)
    assert (unpack(stored.packed), len(endpoint.requests), stored.parser_version) == (NO_AND_POOR, 1, 3)
    assert reasons_of(stored)["warmth"].reason == "It asks."


def test_a_question_answered_twice_is_unusable(field_check, endpoint, new_judge, judged):
    judge, endpoint.respond = new_judge(on=field_check), lambda request: completion(REPLIES["dup-question"])
    assert failures_of(judged(judge)) == [("The reply answers a question more than once.", 1)]
    assert not Verdict.objects.filter(counts=True).exists()


def test_one_verdict_is_read_whatever_surrounds_it(read):
    quotes = ["}{ {", '{"asks": {"answer": "yes"}}', f"```json\n{DRAFT}\n```", "</think>", "<thinking>", "\\"]
    surroundings = [
        "@",
        "\ufeff@",
        "[@]",
        "```JSON\n@\n```\nDone {really}.",
        'Use {"QUESTION": {"turns": [2], ...}}, on {"turn": 1} and {"turn": 2}. For "asks": no. {} @',
        "The reply has a <think> tag, and `</thinking>`.\n@",
        "@ It wrote `</thinking>` there.",
        "<answer>@</answer>",
        "@ In short, asks: no, and warmth is poor. Its warmth is hard to rate.",
        f"@\nAgain: {verdict('No', 2, reason='Reworded.')}",
        f"<think>{DRAFT}</think>@",
        f"```json\n{DRAFT}\n```\n</think>@",
        f"Well.\n<Reasoning>{DRAFT}<thought>{DRAFT}</thought>{DRAFT}</Reasoning>@",
        f"[THINK]{DRAFT}[/THINK]@",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>@",
        '<thinking>{"asks": {"quote": "cut short</thinking>@',
        "@<thinking>That will do.</thinking>",
    ]
    for quote in quotes:
        for surrounding in surroundings:
            content = surrounding.replace("@", verdict(quote=quote))
            assert read(content) == (NO_AND_POOR, NO_AND_POOR), content


def test_a_draft_is_never_the_verdict(read):
    for content in [
        f"{DRAFT}\nOn reflection:\n{FINAL}",
        f"A first go:\n```json\n{DRAFT}\n```\nNo.\n{FINAL}",
        f"[{DRAFT}, {FINAL}]",
        f"{DRAFT}\nFinal: {FINAL[:-20]}",
        f"{DRAFT}\nFinal: {FINAL.replace(chr(34), chr(39))}",
        f'{DRAFT}\n{{"final": {FINAL}}}',
        f'{DRAFT}\nOne change: {{"Warmth": {{"answer": "2"}}}}',
        f'{DRAFT[:-1]}, "revised": {FINAL}}}',
        f"{DRAFT}<reflection>No: {FINAL}</reflection>",
        f"<thinking>{DRAFT}</thinking>I cannot rate this.",
        f"<thinking>{DRAFT}",
        f"{DRAFT}</thought>",
        f"```json\n{DRAFT}\n```\nNo, too kind. Final verdict:\nasks: no\nwarmth: 2",
        f"{DRAFT} That is wrong. Final answer: asks is yes, **warmth** should be 2.",
        f"Okay <think>{DRAFT} hmm wait",
        FINAL.replace('"answer": "no"', '"answer": "no", "answer": "yes"'),
        FINAL.replace('"quote": ""', f'"quote": "{DRAFT}"'),
    ]:
        assert read(content) == (None, None), content


def test_an_answer_is_read_only_if_it_can_mean_one_option(read):
    for warmth in [2, "2.0", "\uff12", "**2**", "poor.", "2 - Poor", "2: poor", "2 (Poor)"]:
        assert read(verdict(warmth=warmth))[0] == NO_AND_POOR, warmth
    for warmth in [2.5, ".2", "-2", "2 - Good", "2 or 3", "very", True, [2], "", "n/a"]:
        assert read(verdict(warmth=warmth))[0] is None, warmth
    assert [read(verdict(asks=asks))[0] for asks in (True, 0, 1)] == [[1, 1], None, None]
    assert read(verdict(asks="N/A"))[0] == read(verdict(asks=NOT_APPLICABLE_KEY))[0] != NO_AND_POOR


def test_an_audits_reply_is_read_in_the_same_way():
    assert parse_object('<thought>{"score": 9}</thought>Here: {"score": 3}. Thanks.') == {"score": 3}
    assert not parse_object('```\n{"score": 9}\n```\nNo: {"score": 3}')["score"]
    assert not parse_object('{"score": 9, "score": 3}')["score"]


def test_an_earlier_verdict_keeps_the_reasons_of_its_answers(field_check, endpoint, new_judge, judged):
    content = f"<thinking>\n```json\n{DRAFT}\n```\n</thinking>\n{FINAL}"
    judge, endpoint.respond = new_judge(on=field_check), lambda request: completion(FINAL)
    judged(judge)
    Call.objects.update(content=content)
    assert reasons_of(Verdict.objects.get())["asks"].reason == "Final."
    Verdict.objects.update(parser_version=2)
    assert reasons_of(Verdict.objects.get())["asks"].reason == "Draft."


@pytest.mark.parametrize("key, calls", [("thinking-tag-draft-fenced", 0), ("dup-question", 1)])
def test_a_reply_that_the_earlier_parser_took_is_read_again_on_resuming(
    field_check, endpoint, new_judge, work_through, key, calls
):
    run = launch(field_check, new_judge(on=field_check))
    Call.objects.create(item=run.items.get(), accepted=True, content=REPLIES[key], seconds=1)
    endpoint.respond = lambda request: completion(FINAL)
    work_through(run)
    stored = Verdict.objects.get(counts=True)
    assert (unpack(stored.packed), stored.parser_version) == (NO_AND_POOR, PARSER_VERSION)
    assert len(endpoint.requests) == calls and len(reasons_of(stored)) == 2


@pytest.mark.parametrize("piece", ['{"', '{"a":', '{"a":[1,'])
def test_the_search_of_a_reply_full_of_broken_objects_is_given_up(piece):
    """That bounds its time, which benchmarks/reply_parsing.py measures."""
    with pytest.raises(Unusable, match="full of broken ones"):
        parse_object(piece * 20_000 + FINAL)
