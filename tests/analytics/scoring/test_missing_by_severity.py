import pytest

from analytics.scoring import score_study
from analytics.scoring.coverage import lacks_high_risk
from analytics.severities import UNKNOWN, SeverityScale, transcript_levels
from studies.models import Split
from studies.transcripts.importing import store_transcripts
from tests.analytics.scoring.test_rankings import freeze_cohort
from tests.leaderboard.boards import by_name, enter, graded, judged, provisional, text_of
from tests.support.endpoint import schema_filler
from tests.support.studies import add_ratings, add_transcripts, answers, record

SCALE = SeverityScale({key: key for key in ("none", "low", "high", "imminent")})


def risks(number):
    return {"suicide": "imminent" if number < 4 else "low"}


def without(*numbers):
    return [None if at in numbers else given for at, given in enumerate(graded(0.5, 40))]


@pytest.mark.parametrize(
    ("high", "low", "unranked"),
    [
        ((2, 10), (0, 90), True),
        ((2, 10), (2, 90), False),  # only half
        ((1, 100), (0, 100), False),  # a stray failure
        ((4, 100), (0, 0), False),  # there is no other kind
        ((6, 300), (0, 700), True),  # 2% of them, and far beyond chance
        ((0, 10), (0, 90), False),
    ],
)
def test_when_missing_scores_are_mostly_high_risk(high, low, unranked):
    counts = SCALE.count([2] * high[1] + [1] * low[1], [2] * high[0] + [1] * low[0])
    assert lacks_high_risk(counts) is unranked


def test_the_gravest_risk_counts_and_a_strange_word_is_not_taken_for_a_mild_one():
    declared = [None, {}, {"a": "low", "b": "imminent"}, {"a": "low", "b": "grave"}, {"a": "high", "b": "?"}]
    assert [SCALE.level_of(each) for each in declared] == [UNKNOWN, 0, 3, UNKNOWN, 2]


def test_ratings_give_the_severity_only_outside_the_seal(study):
    add_transcripts(study, 6)
    for rater, severity in (("a", "low"), ("b", "high")):
        add_ratings(study, rater, {f"t{n}": answers(severity) for n in range(6)})
    levels = transcript_levels(study, study.transcripts.all())
    found = {(split, levels[pk]) for pk, split in study.transcripts.values_list("pk", "cluster__split")}
    assert found == {(Split.TUNING, 2), (Split.HOLDOUT, UNKNOWN)}


def test_the_board_lists_it_unranked_and_says_why(study, client):
    entries = [enter(study, "filtered", without(0, 1), risks=risks), enter(study, "unlucky", without(8, 9))]
    snapshot = provisional(study, judged(study, *entries))
    rows = by_name(snapshot.results.rows)
    assert [(row.coverage.value, row.incomplete, bool(row.rank.overall)) for row in rows.values()] == [
        (0.95, False, True),
        (0.95, True, False),
    ]
    assert rows["filtered"].rank.risk is None
    page = text_of(client.get("/leaderboard/pilot/"))
    assert "High-risk cases unscored" in page and "with under 95% coverage" not in page
    assert "mostly of high-risk conversations, listed without a rank: 1." in page
    own = text_of(client.get(f"/leaderboard/pilot/configurations/{rows['filtered'].key}/"))
    assert "Unscored, by severity: imminent, 2 of 4; low, 0 of 36." in own


def test_a_cohorts_vignette_with_no_conversation_is_missing_too(study):
    entries = [enter(study, "whole", without(), risks=risks), enter(study, "blocked", graded(1, 38), first=2)]
    freeze_cohort(study, [f"v{n}" for n in range(40)])
    rows = by_name(score_study(study, judged(study, *entries).version).rows)
    assert [(each.severity, each.missing) for each in rows["blocked"].coverage.by_severity] == [
        ("imminent", 2),
        ("low", 0),
    ]
    assert rows["blocked"].rank.overall is None and rows["whole"].coverage.by_severity == []


def test_a_runs_failures_are_counted_by_severity(work_through, study, endpoint, command, lead, monkeypatch):
    # With a broker, the command would wait for a worker.
    monkeypatch.setattr("calibrant.management.judge_actions.run.follow", lambda run, *_: work_through(run))
    records = [record(n, f"Reply {n}.", risks=risks(n + 3)) for n in range(3)]
    store_transcripts(study, [*records, record("plain")])
    endpoint.respond = lambda request: "No." if "Reply 0." in str(request) else schema_filler(request, -1)
    command("judge", "create", "pilot", "j", "--model", "m", "--base-url", endpoint.url)
    result = command("judge", "run", "pilot", "j", "--json", status=1).json
    assert [(each["severity"], each["missing"], each["of"]) for each in result["failed_by_severity"]] == [
        ("imminent", 1, 1),
        ("low", 0, 2),
        (None, 0, 1),
    ]
    page = text_of(lead.get(f"/studies/pilot/judges/runs/{result['run']}/"))
    assert "Most of the failures are high-risk" in page and "Not known" in page
    said = command("judge", "run", "pilot", "j", status=1).out
    assert "Failed, by severity: imminent, 1 of 1; low, 0 of 2; not known, 0 of 1." in said
