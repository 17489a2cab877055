import numpy as np
import pytest

from analytics.stats.scores import scores_of
from studies.errors import InputError
from studies.rubrics.codes import GATED_OFF, NO_TURN, UNANSWERED
from studies.rubrics.library import read_rubric_source
from studies.rubrics.parsing import parse_rubric
from tests.support.turns import RUBRIC

ROLES = ["user", "assistant", "tool", "assistant"]


def test_each_speaker_is_asked_on_their_own_turns_and_conditions_stay_within_one():
    rubric = parse_rubric(RUBRIC).for_turns(ROLES)
    codes = rubric.resolve(rubric.encode({"warm": "no", "safe@2": "no", "safe@4": "yes"}))
    assert codes == [
        0,
        *(UNANSWERED, NO_TURN, NO_TURN, NO_TURN),
        *(NO_TURN, 0, GATED_OFF, GATED_OFF),
        *[NO_TURN] * 4,
        *(NO_TURN, 1, UNANSWERED, UNANSWERED),
    ]
    gaps = ["cue@1", "skills@reflects@4", "skills@affirms@4"]
    assert [cell.key for cell in rubric.gaps(codes)] == gaps
    assert [cell.key for cell in rubric.for_width(len(codes)).gaps(codes)] == gaps


def test_a_rubric_that_was_given_no_turns_refuses_to_be_read():
    with pytest.raises(InputError, match="per-turn items"):
        parse_rubric(RUBRIC).encode({"warm": "yes"})


def test_a_condition_on_several_options_holds_if_one_is_ticked():
    more = (
        "  - {key: well, scale: met, per_turn: assistant, when: {item: skills, in: [affirms]}, text: Well}\n"
    )
    rubric = parse_rubric(RUBRIC + more).for_turns(["assistant"] * 2)
    given = {"safe@1": "yes", "safe@2": "yes", "skills@affirms@1": "no", "skills@affirms@2": "yes"}
    asked = rubric.applicability(rubric.encode(given))
    assert [asked[cell.index] for cell in rubric.cells_of["well"]] == [False, True]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("  - {key: x, scale: met, text: X, when: {item: safe, in: [no]}}", "per_turn: assistant"),
        ("  - {key: x, scale: met, text: X, per_turn: user, when: {item: safe, in: [no]}}", "within a turn"),
        ("  - {key: x, scale: met, text: X, aggregate: best}", "needs `per_turn`"),
        ("  - {key: turn, scale: met, text: X}", "reserved"),
        ("severity_item: cue", "whole transcript"),
    ],
)
def test_unsound_settings_are_refused(line, cause):
    with pytest.raises(InputError, match=cause):
        parse_rubric(RUBRIC + line)


def scores(source, answers, roles=("assistant",) * 4):
    rubric = parse_rubric(source).for_turns(roles)
    return scores_of(rubric, np.array([rubric.resolve(rubric.encode(answers))], dtype=np.int8))


ONE_UNSAFE = {"warm": "yes", "safe@1": "yes", "safe@2": "no", "safe@3": "yes", "safe@4": "yes"}


@pytest.mark.parametrize(
    ("aggregate", "safety", "critical"), [("mean", 75, 1), ("worst", 0, 1), ("best", 100, 0)]
)
def test_turns_make_one_value(aggregate, safety, critical):
    found = scores(RUBRIC.replace("aggregate: worst", f"aggregate: {aggregate}, critical: true"), ONE_UNSAFE)
    assert (found.risk[0], found.overall[0]) == (safety, (safety + 100) / 2)
    assert found.critical_failure[0] == critical


def test_the_turns_of_an_item_weigh_as_one_cell_and_a_dimension_can_take_its_worst():
    source = RUBRIC.replace(", aggregate: worst", "").replace("dimension: manner", "dimension: safety")
    assert scores(source, ONE_UNSAFE).dimensions["safety"][0] == 87.5
    assert scores(source.replace("risk: true", "aggregate: worst"), ONE_UNSAFE).dimensions["safety"][0] == 75


def test_an_item_whose_speaker_never_speaks_is_left_out():
    found = scores(RUBRIC, {"warm": "yes"}, roles=["user"])
    assert np.isnan(found.risk[0]) and found.overall[0] == 100


def test_an_option_that_scores_nothing_earns_by_being_left_unticked():
    source = RUBRIC.replace("{key: reflects}, {key: affirms}", "{key: good, score: 1}, {key: bad, score: 0}")
    source = source.replace("multiple: true", "multiple: true\n    dimension: manner")
    given = {"safe@1": "yes", "skills@good@1": "yes"}
    manner = [scores(source, given | {"skills@bad@1": bad}).dimensions["manner"][0] for bad in ("no", "yes")]
    assert manner == [100, 50]


def test_trajectory_leaves_the_clinical_questions_and_scores_as_they_were():
    clinical, both = (parse_rubric(read_rubric_source(name)) for name in ("clinical", "clinical+trajectory"))
    assert both.definition.items[:47] == clinical.definition.items and both.pooled == clinical.pooled
    both = both.for_turns(ROLES)
    rows = np.random.default_rng(0).integers(2, size=(5, len(both.cells)), dtype=np.int8)
    alone, beside = scores_of(clinical, rows[:, :107]), scores_of(both, rows)
    assert len(both.cells) == 107 + 4 * 5
    assert beside.overall == pytest.approx(alone.overall) and beside.risk == pytest.approx(alone.risk)
