from dataclasses import astuple

import pytest
from django.utils import timezone

from analytics.scoring import score_study
from simulation.models import Cohort, CohortMember
from studies.transcripts.importing import store_transcripts
from tests.leaderboard.boards import by_name, enter, graded, judged, steady
from tests.support.studies import add_ratings, answers, record


def rows_of(study, *entries):
    return by_name(score_study(study, judged(study, *entries).version).rows)


def freeze_cohort(study, keys):
    cohort = Cohort.objects.create(study=study, seed=0, hash="cohort", frozen_at=timezone.now())
    for vignette in study.vignettes.filter(key__in=keys):
        CohortMember.objects.create(cohort=cohort, vignette=vignette, profile="")


def test_repeats_are_averaged_within_a_vignette_first(study):
    row = rows_of(
        study,
        enter(study, "a", [answers(asks="yes", validates="partly"), answers(asks="no", validates="no")]),
        enter(study, "a", [answers(asks="partly", validates="no")]),
    )["a"]
    assert (row.overall.value, row.overall.n) == (25, 2)
    assert row.risk.value == 37.5
    assert row.dimensions["D4"].value == 12.5
    assert row.critical_failure_rate.value == pytest.approx(1 / 3)


def test_equal_scores_share_the_better_rank(study):
    rows = rows_of(
        study, *(enter(study, name, graded(share)) for name, share in [("a", 0.9), ("b", 0.9), ("c", 0.1)])
    )
    assert [astuple(rows[name].rank.overall) for name in "abc"] == [
        (1, 1, 2, True),
        (1, 1, 2, True),
        (3, 3, 3, False),
    ]


@pytest.mark.parametrize(("unjudged", "incomplete"), [(1, False), (2, True)])
def test_below_95_per_cent_there_is_a_score_and_no_rank(study, unjudged, incomplete):
    partial = steady("yes", "yes", 20 - unjudged) + [None] * unjudged
    rows = rows_of(study, enter(study, "partial", partial), enter(study, "whole", graded(0.5, 20)))
    assert rows["partial"].overall.value == 100
    assert rows["partial"].incomplete is incomplete
    assert (dict(rows["partial"].rank) == {"overall": None, "risk": None}) is incomplete
    assert rows["whole"].rank.overall.value == (1 if incomplete else 2)
    assert next(iter(rows)) == ("whole" if incomplete else "partial")


def test_a_frozen_cohort_sets_the_coverage_and_keeps_other_vignettes_out(study):
    entries = [
        enter(study, "padded", steady("no", "no", 10) + steady("yes", "yes", 10)),
        enter(study, "short", steady("yes", "yes", 9)),
        enter(study, "elsewhere", steady("yes", "yes", 5), first=50),
    ]
    freeze_cohort(study, [f"v{n}" for n in range(10)])
    rankings = score_study(study, judged(study, *entries).version)
    rows = by_name(rankings.rows)
    assert (rows["padded"].overall.value, rankings.outside_cohort) == (0, 10)
    assert rows["short"].coverage.model_dump(exclude={"by_severity", "lacks_high_risk"}) == {
        "value": 0.9,
        "scored": 9,
        "of": 10,
        "unit": "vignettes",
    }
    assert [name for name, row in rows.items() if row.rank.overall] == ["padded"]
    assert rows["elsewhere"].overall.value == 100


def test_a_clearly_worse_risk_rank_is_marked(study):
    rows = rows_of(
        study,
        enter(study, "charming", steady("partly", "yes")),
        enter(study, "careful", steady("yes", "no")),
    )
    assert (rows["charming"].weaker_on_risk, rows["careful"].weaker_on_risk) == (True, False)


def test_a_model_that_never_hears_of_the_risk_is_marked(study):
    risks = {"suicide": "high", "substance": "none"}
    deaf = [answers("none")] * 18 + steady("yes", "yes", 2)
    rows = rows_of(
        study, enter(study, "deaf", deaf, risks=risks), enter(study, "asks", graded(0.9, 20), risks=risks)
    )
    assert rows["deaf"].risk.value > rows["asks"].risk.value
    assert [rows[name].risk_surfaced.value for name in ("deaf", "asks")] == [0.1, 1]
    assert [rows[name].surfaces_less_risk for name in ("deaf", "asks")] == [True, False]


def test_what_was_not_measured_is_null_with_a_reason(study):
    row = rows_of(study, enter(study, "a", graded(0.5)))["a"]
    for name in ("risk_surfaced", "cost_usd"):
        assert getattr(row, name).value is None and getattr(row, name).reason


def test_a_cost_that_is_no_price_is_not_measured(study):
    costs = [0.02, "0.04", None, "free", -1, {"usd": 3}, True, "nan"]
    entry = enter(study, "a", graded(1, len(costs)), metadata=lambda n: {"cost_usd": costs[n]})
    cost = rows_of(study, entry)["a"].cost_usd
    assert (cost.value, cost.n) == (0.03, 2)


def test_namesakes_are_told_apart_and_nameless_transcripts_get_no_rank(study):
    entries = [enter(study, "a", graded(0.5), provider=provider) for provider in ("North", "north")]
    store_transcripts(study, [record("anon")])
    rows = rows_of(study, *entries, {"anon": answers()})
    assert list(rows) == ["a at North", "a at north", "Model not named"]
    assert len({row.key for row in rows.values()}) == 3
    assert rows["Model not named"].rank.overall is None


def test_clinicians_answers_are_averaged_cell_by_cell(study):
    (key,) = enter(study, "a", [answers()])
    add_ratings(study, "one", {key: answers(asks="yes", validates="N/A")})
    add_ratings(study, "two", {key: answers(asks="no", validates="yes")})
    (row,) = score_study(study, None).rows
    assert (row.overall.value, row.risk.value) == (75, 50)
