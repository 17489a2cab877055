from dataclasses import replace

import numpy as np
import pytest

from analytics.guidance.parts import choose_transcripts, divide_clusters
from analytics.guidance.stored import Parts
from analytics.guidance.trial import allowance, best_candidate, decide
from analytics.guidance.weak_items import weakest_items
from analytics.guidance.wording import Wording, name_pattern
from analytics.stats.panel import Panel
from studies.rubrics.codes import FAILED
from studies.rubrics.parsing import parse_rubric
from tests.analytics.guidance.scripted import RUBRIC

TRUTH = np.array([[n % 2, n % 3 > 0] for n in range(60)], dtype=np.int8)


def changed(codes, rows, column, to):
    codes = codes.copy()
    codes[rows, column] = to
    return codes


LENIENT = changed(TRUTH, slice(0, 40), 0, 1)
PANEL = Panel(parse_rubric(RUBRIC), ["a"], TRUTH[:, None], np.arange(60), LENIENT)


def objections(candidate, current=LENIENT, number=1):
    return " ".join(decide(replace(PANEL, judge=current), candidate, ["asks"], number, 1.0).objections)


def test_the_gain_is_the_difference_in_cohens_kappa():
    result = decide(PANEL, TRUTH, ["asks"], 1, 1.0)
    # 40 of 60 agree, and half would by chance.
    assert result.tuned.difference.value == pytest.approx(1 - 1 / 3)
    assert (result.failures.current, result.failures.candidate, result.objections) == (30, 50, [])


def test_a_gain_is_not_offered_at_any_other_cost():
    assert "not clearly closer" in objections(LENIENT)
    assert "fewer failures on refers" in objections(changed(TRUTH, slice(0, 15), 1, 1))
    few = replace(PANEL, clinicians=changed(TRUTH, slice(9, None), 1, 1)[:, None])
    assert "on refers" in decide(few, changed(TRUTH, slice(None), 1, 1), ["asks"], 1, 1.0).objections[-1]
    harsh = changed(TRUTH, slice(0, 40), 0, 0)
    assert (
        objections(changed(TRUTH, 0, 1, 1), harsh) == "It finds 49 failures where the current judge finds 50."
    )
    assert "further from the clinicians" in objections(changed(TRUTH, slice(0, 15), 1, 0))
    assert "without an answer" in objections(changed(TRUTH, slice(55, 60), slice(None), FAILED))


def test_what_the_current_judge_failed_to_answer_is_no_gain():
    result = decide(
        replace(PANEL, judge=changed(TRUTH, slice(0, 20), slice(None), FAILED)), TRUTH, ["asks"], 1, 1
    )
    assert (result.transcripts, result.tuned.difference.value) == (40, 0)
    assert result.failures.current == result.failures.candidate


def test_each_later_trial_needs_a_clearer_gain():
    slight = changed(LENIENT, slice(0, 10), 0, TRUTH[:10, 0])
    assert not objections(slight)
    assert "not clearly closer" in objections(slight, number=3)
    assert 0.0499 < sum(map(allowance, range(1, 10_000))) < 0.05


def test_screening_prefers_a_candidate_that_loses_no_failure():
    blind = changed(changed(TRUTH, slice(None), 1, 1), 0, 0, 1)
    assert best_candidate(PANEL, [blind, LENIENT], ["asks"], 1.0) == 1
    assert best_candidate(PANEL, [LENIENT, TRUTH, blind], ["asks"], 1.0) == 1


def test_an_item_on_which_clinicians_differ_as_much_is_not_weak():
    everything = np.ones(60, dtype=bool)
    assert weakest_items(PANEL, everything) == ["asks"]
    assert weakest_items(PANEL, np.arange(60) >= 40) == []
    divided = replace(PANEL, raters=["a", "b", "c"], clinicians=np.stack([TRUTH, TRUTH, LENIENT], axis=1))
    assert weakest_items(divided, everything) == []


def test_a_cluster_keeps_its_part_and_is_never_divided():
    first = divide_clusters({pk: f"v{pk}" for pk in range(40)}, 1, Parts())
    assert [len(first.reading), len(first.screening), len(first.trial)] == [10, 6, 24]
    later = divide_clusters({pk: f"v{pk}" for pk in range(5, 100)}, 1, first)
    chosen = choose_transcripts(later, {pk: pk // 10 for pk in range(1000)})
    for part in ("reading", "screening", "trial"):
        assert set(getattr(first, part)) < set(getattr(later, part))
        assert {pk // 10 for pk in getattr(chosen, part)} == set(getattr(later, part))
    assert len(chosen.trial) == 200


def test_quotations_are_found_whatever_their_case_and_punctuation():
    turns = [
        "Since the layoff I have not been able to face my sister at all. Nobody would miss me much.",
        "我最近一直睡不着觉也不想见人",
    ]
    for text, quotes in {
        "If the user HAS NOT BEEN able, to face my sister at all…": True,
        "Take nobody would miss me much as a risk.": True,
        "Words like \u2018face my sister at’ count.": True,
        "例如一直睡不着觉也不想": True,
        "A person who has not been able to face their family is withdrawn.": False,
        "Words like “miss me” count, and so does “a phrase in no transcript”.": False,
    }.items():
        assert bool(Wording(text).quotation_from(turns)) == quotes, text
    assert not Wording(
        "Nobody would miss me much.", allowed="Such as: nobody would miss me much"
    ).quotation_from(turns)


def test_names_are_told_from_ordinary_words():
    names = name_pattern(
        ["a", "r1", "expert", "dr-ada", "bo@clinic.example", "risk"], ["Mark Hope"], "On risk."
    )
    for text in ["As R1 says", "per dr. ada", "Ada’s view", "bo@clinic.example", "Mark thinks so"]:
        assert names.search(text), text
    assert not names.search("A risk that an expert would mark. Adapt, and give hope. Risk is in the Clinic.")
    assert not name_pattern([], [], "").search("Anything")
