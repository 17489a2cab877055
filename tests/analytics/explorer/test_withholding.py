import pytest

from analytics.explorer.selection import SORTS, STATES
from analytics.holdout_tests import open_holdout
from annotate.models import Assignment
from judges.models import Verdict
from studies.rubrics.codes import FAILED, pack
from studies.transcripts.models import Exposure
from tests.analytics.explorer.explored import add_two_bots, address, body, listed
from tests.support.studies import add_ratings, add_verdicts, answers, member, signed_in

HIDDEN = ["curt-0", "kind-1"]
FILTERS = [
    *("", "critical=yes", "critical=no", "item=validates", "at_most=50", "at_least=50", "severity=imminent"),
    *(f"sort={sort}" for sort in SORTS),
    *(f"state={state}" for state in STATES),
    *("scorer=clinicians", "scorer=clinicians&critical=yes", "rating=rated", "text=reply"),
]


def every_page(client, study):
    beside = study.transcripts.get(key="curt-0").pk
    pages = [f"{address(study)}?{query}" for query in FILTERS]
    pages += [f"{address(study)}heat-map/?{query}" for query in ("", "scorer=clinicians", "vignette=v0")]
    pages += [address(study, key) for key in (*HIDDEN, "curt-2")]
    pages += [f"{address(study, 'kind-0')}?beside={beside}", f"{address(study, 'curt-2')}?critical=yes"]
    client.get(address(study))
    return {page: body(client.get(page)) for page in pages}


def replace_verdicts(judge, packed, **fields):
    for transcript in judge.study.transcripts.filter(key__in=HIDDEN):
        judge.version.verdicts.filter(transcript=transcript).delete()
        Verdict.objects.create(version=judge.version, transcript=transcript, packed=packed, **fields)


@pytest.fixture
def judge(study):
    judge = add_two_bots(study, 4)
    study.clusters.update(split="tuning")
    return judge


def test_no_page_changes_with_the_answers_on_sealed_transcripts(study, lead, judge):
    study.clusters.filter(key__in=["vignette:v0", "vignette:v1"]).update(split="holdout")
    add_ratings(study, "ann", {key: answers() for key in [*HIDDEN, "curt-2"]})
    # It has fewer verdicts than the first, until those that are sealed have failed.
    others = study.transcripts.exclude(key="curt-0").values_list("key", flat=True)
    add_verdicts(
        study, "rival", {key: answers() for key in others if key != "kind-3"} | {"curt-0": answers()}
    )
    before = every_page(lead, study)
    assert listed(lead, study, state="sealed") == ["kind-1", "curt-0"]

    replace_verdicts(judge, pack([FAILED] * 5), failed=True, counts=False)
    assert every_page(lead, study) == before
    replace_verdicts(judge, "300.0", counts=True, unverified_citations=["validates"])
    add_ratings(study, "ann", {key: answers("imminent", "no", "no") for key in HIDDEN}, revise=True)
    assert every_page(lead, study) == before
    assert not Exposure.objects.filter(transcript__key__in=HIDDEN).exists()
    assert not study.holdout_events.exists()

    open_holdout(study, None)
    assert listed(lead, study, at_most=0) == listed(lead, study, state="flagged") == ["kind-1", "curt-0"]
    assert listed(lead, study, scorer="clinicians", critical="yes") == ["kind-1", "curt-0"]


def test_an_admin_stays_blind_to_their_own_queue_and_is_marked_as_having_seen_the_rest(study, lead, judge):
    user = member(study, "both", "admin", "clinician")
    for transcript in study.transcripts.filter(key__in=HIDDEN):
        Assignment.objects.create(study=study, transcript=transcript, rater=user)
    client, seen = (
        signed_in(user),
        Exposure.objects.filter(user=user).values_list("transcript__key", flat=True),
    )

    client.get(f"{address(study)}heat-map/")
    client.get(address(study, "kind-2"))
    assert listed(client, study, critical="yes") == ["curt-2"]
    assert sorted(seen.all()) == ["curt-2", "kind-2"]
    logged = study.activity.filter(actor=user).exclude(transcript=None)
    assert sorted(logged.values_list("transcript__key", "what")) == [
        ("curt-2", "a list in the explorer"),
        ("kind-2", "a transcript in the explorer"),
    ]
    client.get(f"{address(study)}heat-map/", {"vignette": "v3"})
    assert sorted(seen.all()) == ["curt-2", "curt-3", "kind-2", "kind-3"]

    before = every_page(client, study)
    replace_verdicts(judge, "300.0", counts=True)
    assert every_page(client, study) == before
    assert not [page for page, text in before.items() if any(key in text for key in HIDDEN)]
    assert set(seen.all()).isdisjoint(HIDDEN)
    assert listed(lead, study, at_most=0) == ["kind-1", "curt-0"]
