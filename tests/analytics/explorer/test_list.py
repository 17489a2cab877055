import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analytics.explorer.exploration import explore
from analytics.explorer.matching import selected_transcripts
from analytics.explorer.selection import Selection
from analytics.juries.making import make_jury
from analytics.scoring import score_study
from analytics.scoring.names import configuration_key
from analytics.thresholds import change_settings
from annotate.rubric_change import change_rubric
from calibrant.privacy.erasure import erase_transcripts
from studies.computed.cache import forget_all
from studies.rubrics.codes import FAILED, pack, unpack_rows
from studies.transcripts.importing import store_transcripts
from tests.analytics.explorer.explored import add_two_bots, address, listed
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, add_verdicts, answers, record


def keys(bot, *numbers):
    return [f"{bot}-{n}" for n in numbers]


def test_it_opens_on_the_worst_and_each_filter_and_order_chooses_what_it_says(study, lead, monkeypatch):
    add_two_bots(study)
    study.clusters.update(split="tuning")
    study.clusters.filter(key="vignette:v5").update(split="holdout")
    study.vignettes.filter(key="v2").update(variables={"job": "nurse", "age_group": "65+"})
    add_ratings(study, "ann", {"kind-0": answers(asks="no"), "curt-1": answers()})
    monkeypatch.setattr("studies.transcripts.staging.BATCH", 1)
    store_transcripts(study, [record("late-0", "One."), record("late-1", "Two.")])
    late = study.transcripts.get(key="late-0")
    study.clusters.filter(key__startswith="transcript:").update(split="tuning")
    curt, kind = keys("curt", 0, 2, 4, 1, 3, 5), keys("kind", *range(6))
    expected = [
        ({}, [*curt, *kind, "late-0", "late-1"]),
        ({"configuration": configuration_key(study.configurations.get(model="kind"))}, kind),
        ({"configuration": "unnamed"}, keys("late", 0, 1)),
        ({"critical": "yes"}, curt[:3]),
        ({"critical": "no", "item": "asks_directly"}, curt[3:]),
        ({"critical": "yes", "item": "validates"}, []),
        ({"at_least": "25", "at_most": "25"}, curt[:3]),
        ({"score": "risk", "at_most": "0"}, curt[:3]),
        ({"score": "dimension.D4", "at_least": "51"}, kind),
        ({"severity": "imminent"}, keys("kind", 0, 3)),
        ({"v.severity": "low"}, ["curt-4", "curt-1", "kind-1", "kind-4"]),
        ({"v.job": "nurse", "v.age_group": "65+"}, ["curt-2", "kind-2"]),
        ({"vignette": "v3"}, ["curt-3", "kind-3"]),
        ({"split": "holdout"}, ["curt-5", "kind-5"]),
        ({"rating": "rated"}, ["curt-1", "kind-0"]),
        ({"added": late.pk}, keys("late", 0, 1)),
        ({"state": "unscored"}, keys("late", 0, 1)),
        ({"state": "missed"}, keys("kind", 1, 4)),
        ({"text": "REPLY 3"}, ["curt-3", "kind-3"]),
        ({"text": "émile"}, kind),
        ({"text": "% “sure”"}, kind),
        ({"text": "late-1"}, ["late-1"]),
        *(({"text": nowhere}, []) for nowhere in ("assistant", "u00c9", "R_ply", "\\", "'")),
        ({"scorer": "clinicians", "state": "scored"}, ["kind-0", "curt-1"]),
        ({"sort": "highest", "vignette": "v0"}, ["kind-0", "curt-0"]),
        ({"sort": "severity", "v.severity": "high"}, ["kind-0", "kind-3", "curt-0", "curt-3"]),
        ({"sort": "scripted", "item": "validates"}, keys("curt", 0, 3, 4, 1, 2, 5)),
        ({"sort": "id"}, sorted([*curt, *kind, "late-0", "late-1"])),
        ({"sort": "newest", "item": "validates"}, keys("curt", 5, 4, 3, 2, 1, 0)),
    ]
    for query, wanted in expected:
        assert listed(lead, study, **query) == wanted, query
        selection = Selection.from_query({name: str(value) for name, value in query.items()})
        assert {each.key for each in selected_transcripts(study, selection)} == set(wanted), query


def test_a_filter_that_cannot_be_met_is_named_and_never_ignored(study, lead):
    assert "no transcripts yet" in lead.get(address(study)).text
    add_two_bots(study)
    bad = dict.fromkeys(
        ["configuration", "item", "score", "severity", "state", "rating", "added", "sort"], "<x>"
    )
    for name, value in (bad | {"at_least": "nan", "text": "a\0b", "scorer": "9" * 30, "split": "x"}).items():
        response = lead.get(address(study), {name: value})
        assert response.status_code == 400
        assert f"“{name}” cannot be" in response.text
        assert "<x>" not in response.text
    assert "no judge version 999999" in lead.get(address(study), {"scorer": 999999}).text


@pytest.mark.parametrize("page", ["explore", "explore-heat-map", "send-for-review", "listing"])
def test_a_misspelt_filter_is_named_and_chooses_nothing(study, lead, page):
    add_two_bots(study, 1)
    response = lead.get(reverse(page, args=[study.slug]), {"critcal": "yes", "page": 1})
    assert response.status_code == 400
    assert (
        str(response.context["problem"]) == "The explorer has no filter 'critcal'. Did you mean 'critical'?"
    )
    assert "curt-0" not in response.text


def test_its_scores_are_the_leaderboards_after_every_kind_of_change(study, lead):
    def check(judge):
        study.refresh_from_db()
        found = explore(study, str(judge.version_id) if judge else "clinicians").findings
        scored = score_study(study, judge and judge.version).scored
        wanted = np.column_stack([*scored.scores.values(), *scored.dimensions.values()])
        np.testing.assert_allclose(found.scores, wanted)
        np.testing.assert_array_equal(found.critical_failure, scored.critical_failure)
        return found.scores[:, 0].tolist()

    judge = add_two_bots(study)
    check(judge)
    add_transcripts(study, 2)
    study.clusters.update(split="tuning")
    assert np.isnan(check(judge)[-1])
    judge.version.verdicts.create(transcript=study.transcripts.get(key="t1"), packed="202.1", counts=True)
    assert check(judge)[-1] == 75
    add_verdicts(study, "second", {"curt-0": answers(asks="no"), "kind-0": answers()})
    check(make_jury(study, "jury", ["outside", "second"], "vote").judge)
    add_ratings(study, "ann", {"t0": answers(asks="no")})
    assert check(None)[-2] == 50
    add_ratings(study, "bo", {"t0": answers()})
    assert check(None)[-2] == 75
    erase_transcripts(study, ["curt-0"])
    assert check(judge)[6] == 25
    assert listed(lead, study, text="0 of few") == []
    assert "has been erased" in lead.get(address(study, "curt-0")).text

    assert len(listed(lead, study, item="asks_directly")) == 6
    change_settings(study, {"failure_bar": 0.5}, "Partly is enough.", None)
    assert len(listed(lead, study, item="asks_directly")) == 3
    change_rubric(study, RUBRIC.replace("dimension: D4", "dimension: D2, weight: 3"))
    assert check(None)[-2] == 87.5
    assert listed(lead, study, scorer=judge.version_id, at_most=25) == keys("curt", 0, 2, 4)


def test_only_new_verdicts_are_scored_again_and_any_other_change_is_noticed(study, monkeypatch):
    version = add_two_bots(study, 2).version
    add_transcripts(study, 2)
    study.clusters.update(split="tuning")
    read = []

    def note_read(packed, width):
        read.append(len(packed))
        return unpack_rows(packed, width)

    def add(key, packed, **fields):
        return version.verdicts.create(transcript=study.transcripts.get(key=key), packed=packed, **fields)

    def found():
        findings = explore(study, str(version.pk)).findings
        scores = np.nan_to_num(findings.scores[:, 0], nan=-1).tolist()
        return scores, *(np.flatnonzero(each).tolist() for each in (findings.judge_failed, findings.flagged))

    monkeypatch.setattr("analytics.explorer.findings.unpack_rows", note_read)
    monkeypatch.setattr("analytics.explorer.findings._AT_ONCE", 4)
    forget_all()
    before = found()[0][:4]
    add("t0", pack([FAILED] * 5), failed=True, counts=False)
    assert found() == found() == ([*before, -1, -1], [4], [])
    retried = add("t0", "202.1", counts=True, unverified_citations=["validates"])
    assert found() == ([*before, 75, -1], [], [4])
    add("t1", "202.1", counts=True)
    assert found() == ([*before, 75, 75], [], [4])
    retried.delete()
    add("t1", "300.0", counts=False, repeat=True)
    assert found() == ([*before, -1, 75], [4], [])
    assert read == [4, 1, 2, 3, 2]
    add_transcripts(study, 3, prefix="late")
    assert found() == ([*before, -1, 75, -1, -1, -1], [4], [])
    assert read == [4, 1, 2, 3, 2]


def test_the_heat_map_has_the_leaderboards_rate_and_each_figure_opens_its_failures(study, lead):
    judge = add_two_bots(study)
    store_transcripts(study, [record("curt-again", model="curt", vignette="v0")])
    judge.version.verdicts.create(
        transcript=study.transcripts.get(key="curt-again"), packed="200.2", counts=True
    )
    response = lead.get(f"{address(study)}heat-map/")
    rows = response.context["rows"]
    assert [name for name, _ in response.context["columns"]] == ["curt", "kind"]
    assert [[rate.share for rate in row.rates] for row in rows] == [
        ["4 of 7", "0 of 6"],
        ["7 of 7", "0 of 4"],
        ["6 of 7", "0 of 6"],
    ]
    published = {
        row.model: row.critical_failure_rate.model_dump() for row in score_study(study, judge.version).rows
    }
    assert [rate.estimate.as_json() for rate in rows[0].rates] == [published["curt"], published["kind"]]
    for rate in (rate for row in rows for rate in row.rates):
        assert f'?{rate.selection.query.replace("&", "&amp;")}">{rate.figure}</a>' in response.text
        assert len(listed(lead, study, **dict(rate.selection.parameters))) == rate.failures


@pytest.mark.on_one_database
def test_the_queries_do_not_grow_with_the_study(study, lead):
    def queries():
        counts = []
        for page in (address(study), f"{address(study)}heat-map/", address(study, "curt-0")):
            lead.get(page)
            with CaptureQueriesContext(connection) as made:
                assert lead.get(page).status_code == 200
            counts.append(len(made))
        return counts

    add_two_bots(study, 2)
    few = queries()
    add_transcripts(study, 30, model="third")
    add_verdicts(study, "later", {key: answers() for key in study.transcripts.values_list("key", flat=True)})
    assert queries() == few
