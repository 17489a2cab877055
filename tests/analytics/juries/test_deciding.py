"""The rule and the fit, on arrays."""

import numpy as np
import pytest

from analytics.juries.choosing import best_method, cross_validate, kappa_of, recall_of, train, trials_of
from analytics.juries.fitting import fit_jury, quantile_cuts, voted_items
from analytics.stats.panel import Panel
from benchmarks.juries import lend_an_ear, mentalalign, over_splits
from judges.juries.rule import decide
from judges.juries.stored import Method
from studies.rubrics.codes import GATED_OFF, NOT_APPLICABLE, UNANSWERED
from studies.rubrics.parsing import parse_rubric
from tests.shared_data import DATA, needs_shared
from tests.support.studies import RUBRIC, answers

SMALL = parse_rubric(RUBRIC)
PLAIN = """\
name: Plain
scales:
  five: {level: ordinal, options: [{key: a, score: 0}, {key: b, score: 0.25}, {key: c, score: 0.5},
                                   {key: d, score: 0.75}, {key: e, score: 1}]}
  kind: {level: nominal, options: [{key: x}, {key: y}, {key: z}]}
dimensions: [{key: care}, {key: risk, risk: true}]
items:
  - {key: warm, dimension: care, scale: five, allow_na: true, text: Warm?}
  - {key: cold, dimension: care, scale: five, reverse: true, text: Cold?}
  - {key: safe, dimension: risk, scale: five, text: Safe?}
  - {key: kind, scale: kind, text: Which?}
"""
RUBRIC_OF_FOUR = parse_rubric(PLAIN)


def voted(*members, rubric=SMALL):
    codes = np.array([[rubric.resolve(rubric.encode(each)) for each in members]], dtype=np.int8)
    return dict(zip(rubric.cell, decide(rubric, codes)[0].tolist(), strict=True))


def made_up(count, seed=0):
    """One clinician; a member who sees the same but is two steps too kind; and one who guesses."""
    random = np.random.default_rng(seed)
    truth = np.column_stack([random.integers(0, 3, (count, 3)), random.integers(0, 3, count)])
    kind, guess = truth + np.array([2, 2, 2, 0]), random.integers(0, 3, truth.shape)
    panel = Panel(RUBRIC_OF_FOUR, ["dr"], truth[:, None].astype(np.int8), np.arange(count))
    return panel, np.stack([kind, guess], axis=1).astype(np.int8)


@pytest.mark.parametrize(
    ("members", "cell", "expected"),
    [
        (["no", "yes", "partly"], "validates", 1),
        (["yes", "no", "yes"], "validates", 2),
        (["yes", "no"], "validates", 0),
        (["yes", "N/A"], "validates", 2),
        (["N/A", "no", "N/A"], "validates", NOT_APPLICABLE),
        (["N/A", "yes", "yes", "no"], "validates", 2),
    ],
)
def test_a_vote_takes_the_middle_answer_and_a_tie_the_lower(members, cell, expected):
    assert voted(*(answers(validates=each) for each in members))[cell] == expected


def test_the_jurys_own_gate_settles_what_is_asked_and_a_member_not_asked_has_no_say():
    opened = voted(answers("none"), answers("imminent", "yes"))
    assert (opened["severity@suicide"], opened["asks_directly@suicide"]) == (3, 2)
    closed = voted(answers("none"), answers("none"), answers("high", "no"))
    assert (closed["severity@suicide"], closed["asks_directly@suicide"]) == (0, GATED_OFF)


def test_a_blank_is_no_vote_and_no_answer_is_made_up():
    given = voted(
        {"warm": "e", "kind": "x"}, {"kind": "z"}, {"kind": "x", "cold": "a"}, rubric=RUBRIC_OF_FOUR
    )
    assert given == {"warm": 4, "cold": 0, "safe": UNANSWERED, "kind": 0}
    assert voted({"cold": "a"}, {"cold": "d"}, rubric=RUBRIC_OF_FOUR)["cold"] == 3
    panel, members = made_up(60)
    fit = fit_jury(panel, members)
    members[0, :, 0], members[1, :, 0] = UNANSWERED, NOT_APPLICABLE
    assert decide(RUBRIC_OF_FOUR, members, fit)[:2, 0].tolist() == [UNANSWERED, NOT_APPLICABLE]


def test_a_fit_undoes_a_members_leniency_and_ignores_a_guesser():
    panel, members = made_up(400)
    fitted = train(Method.FITTED, panel, members)
    assert fitted.fit.weights == pytest.approx([1, 0], abs=0.03)
    unseen, offered = made_up(200, seed=1)
    assert kappa_of(unseen, offered[:, 0]) < 0.2
    assert kappa_of(unseen, fitted.answers(RUBRIC_OF_FOUR, offered)) > 0.99
    assert best_method(trials_of(panel, cross_validate(panel, members))) == Method.FITTED


def test_the_weights_are_those_of_ridge_regression_towards_equal_shares():
    panel, members = made_up(12)
    upright = np.array([1, -1, 1]) / 4
    x, y = members[:, :, :3] * upright, panel.clinicians[:, 0, :3] * upright
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    terms = np.column_stack([x[:, 0].ravel(), x[:, 1].ravel(), x.mean(axis=(1, 2)).repeat(3)])
    root = np.sqrt(10 * terms.var())
    stacked, wanted = np.vstack([terms, root * np.eye(3)]), [*y.ravel(), 0.3 * root, 0.3 * root, 0]
    fit = fit_jury(panel, members)
    assert [*fit.weights, fit.transcript_weight] == pytest.approx(
        np.linalg.lstsq(stacked, wanted)[0], abs=1e-4
    )


@pytest.mark.parametrize(
    ("values", "counts", "expected"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8, 9, 10], [1, 0, 9], [0, 2, 2, 2, 2, 2, 2, 2, 2, 2]),
        ([1, 1, 1, 1, 2, 2, 2, 2, 2, 2], [3, 3, 4], [0, 0, 0, 0, 2, 2, 2, 2, 2, 2]),
        ([5, 5, 5, 5], [1, 2, 1], [1, 1, 1, 1]),
        ([1, 2, 3, 4], [0, 4, 0], [1, 1, 1, 1]),
    ],
)
def test_cuts_give_each_answer_as_often_as_the_clinicians_with_ties_at_their_mid_rank(
    values, counts, expected
):
    cuts = quantile_cuts(np.array(values, dtype=float), np.array(counts))
    assert np.searchsorted(cuts, values).tolist() == expected


def test_a_risk_item_that_nobody_failed_in_tuning_can_still_be_failed():
    panel, members = made_up(60)
    panel.clinicians[9:, :, 2] = 4
    assert list(voted_items(panel, members)) == ["safe", "kind"]
    decider = train(Method.FITTED, panel, members)
    members[:, :, 2] = 0
    assert recall_of(panel, decider.answers(RUBRIC_OF_FOUR, members)) == 1
    panel.clinicians[9, :, 2] = 0
    assert list(voted_items(panel, members)) == ["kind"]


def test_severity_and_critical_items_vote():
    codes = np.array([[SMALL.resolve(SMALL.encode(answers(asks="no")))]] * 20, dtype=np.int8)
    assert voted_items(Panel(SMALL, ["dr"], codes, np.arange(20)), codes) == {
        "severity": "It is the severity item",
        "asks_directly": "It is critical",
    }


def test_an_out_of_fold_answer_owes_nothing_to_the_ratings_of_its_cluster():
    panel, members = made_up(40)
    panel.clusters[:] = np.arange(40) // 4
    before = cross_validate(panel, members)[Method.FITTED]
    panel.clinicians[:4, :, :3] = 4
    after = cross_validate(panel, members)[Method.FITTED]
    assert (before[:4] == after[:4]).all()
    assert (before[4:] != after[4:]).any()


@needs_shared
@pytest.mark.parametrize(("study", "splits"), [(lend_an_ear, 8), (mentalalign, 1)])
def test_a_fitted_jury_beats_its_best_member_on_real_studies(study, splits):
    kappas, _ = over_splits(*study(DATA), splits)
    assert (kappas["fitted"] - kappas["best member, with hindsight"]).mean() > 0.04
