import json

from django.test import Client

from annotate.adjudication import decide, disputes_for
from annotate.models import Answer, Rating
from calibrant.privacy.erasure import erase_transcripts
from calibrant.uploads.importing import ImportOptions, run_import
from leaderboard.tokens import issue_token
from studies.files.sources import Source
from studies.transcripts.models import Exposure
from tests.analytics.explorer.explored import (
    DISMISSAL,
    add_long_conversations,
    add_quoting_judge,
    add_two_bots,
)
from tests.support.studies import add_ratings, answers, member

PAGE, API = "/studies/pilot/data/export", "/api/v1/studies/pilot/exports"


def content(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def rows(response, **wanted):
    return [row for row in map(json.loads, content(response).splitlines()) if wanted.items() <= row.items()]


def seal(study, vignette):
    study.clusters.update(split="tuning")
    study.clusters.filter(key=f"vignette:{vignette}").update(split="holdout")


def test_scores_are_a_row_per_scored_transcript_and_a_judges_leave_out_the_sealed(study, lead, command):
    add_two_bots(study, 2)
    seal(study, "v1")
    add_ratings(study, "ann", {"curt-1": answers(asks="partly")})

    judged = rows(lead.get(f"{PAGE}/scores.jsonl?judge=outside"))
    columns = (
        "transcript",
        "configuration",
        "vignette",
        "overall",
        "risk",
        "critical_failure",
        "dimension.D4",
    )
    assert [[row[name] for name in columns] for row in judged] == [
        ["kind-0", "kind", "v0", 100, 100, False, 100],
        ["kind-1", "kind", "v1", 100, None, False, 100],
        ["curt-0", "curt", "v0", 25, 0, True, 50],
    ]
    assert sorted(Exposure.objects.values_list("transcript__key", flat=True)) == [
        "curt-0",
        "kind-0",
        "kind-1",
    ]
    assert [row["overall"] for row in rows(lead.get(f"{PAGE}/scores.jsonl?clinicians=1"))] == [75]
    assert Exposure.objects.count() == 4

    printed = command("export", "scores", "pilot", "--judge", "outside")
    assert list(map(json.loads, printed.out.splitlines())) == judged
    assert "sealed holdout" in printed.err
    assert "curt-1,curt,v1,75" in command("export", "scores", "pilot", "--clinicians", "--format", "csv").out
    for flags in ([], ["--judge", "outside", "--clinicians"]):
        assert "either --judge or --clinicians" in command("export", "scores", "pilot", *flags, status=2).err


def test_text_is_exported_on_request_and_by_api_only_with_its_scope(study, lead, endpoint, work_through):
    add_long_conversations(study)
    seal(study, "v0")
    add_quoting_judge(study, endpoint, work_through)
    for rater, asks in (("ann", "yes"), ("bo", "no")):
        add_ratings(study, rater, dict.fromkeys(["curt-0", "curt-1"], answers(asks=asks)))
    Rating.objects.update(note="A note.")
    cited = {"cell": "asks_directly@suicide", "defaults": {"evidence": [{"turn": 24, "start": 0, "end": 4}]}}
    for rating in Rating.objects.all():
        Answer.objects.update_or_create(rating=rating, **cited)
    adjudicator = member(study, "cy", "adjudicator", "admin")
    for pk, dispute in disputes_for(study, adjudicator).items():
        decide(study, adjudicator, pk, dispute.rating_ids, {"asks_directly@suicide": "no"}, "A ruling.")
    plain, trusted = (
        Client(
            headers={
                "Authorization": f"Bearer {issue_token(study, adjudicator, 'admin', 'ci', reads_protected=reads)[1]}"
            }
        )
        for reads in (False, True)
    )
    cell = {"item": "asks_directly", "domain": "suicide"}
    expected = {
        "verdicts": {"reason": "It <b>never</b> asks.", "quotation": DISMISSAL.lower(), "turns": [23, 24]},
        "ratings": {"note": "A note.", "quotations": ["Well"], "turns": [24]},
        "adjudications": {"reason": "A ruling."},
    }
    for kind, texts in expected.items():
        assert rows(plain.get(f"{API}/{kind}.jsonl"), transcript="curt-1", **cell)[0].keys().isdisjoint(texts)
        assert plain.get(f"{API}/{kind}.jsonl?protected_text=true").status_code == 403
        by_api = rows(trusted.get(f"{API}/{kind}.jsonl?protected_text=true"))
        assert by_api == rows(lead.get(f"{PAGE}/{kind}.jsonl?protected_text=1"))
        assert [row for row in by_api if (cell | texts | {"transcript": "curt-1"}).items() <= row.items()]
        assert not [row for row in by_api if row["transcript"] == "curt-0" and any(map(row.get, texts))]
    for kind in ("transcripts", "vignettes"):
        assert plain.get(f"{API}/{kind}.csv").status_code == 403
        assert content(trusted.get(f"{API}/{kind}.csv", headers={"Accept": "text/csv"}))
    scores = plain.get(f"{API}/scores.jsonl?judge=quoting")
    assert len(rows(scores)) == 3
    assert "Left out 1 of quoting's verdicts" in json.loads(scores["Calibrant-Notes"])[0]
    assert plain.get(f"{API}/scores.csv").status_code == 400
    assert (
        study.activity.filter(actor=adjudicator, action="exported", what__contains="with their text").count()
        == 3
    )

    for kind, options in (("ratings", {}), ("verdicts", {"judge": "again"})):
        file = Source.from_bytes("again.csv", content(lead.get(f"{PAGE}/{kind}.csv?protected_text=1")))
        run_import(study, [file], ImportOptions(kind, **options))
    assert Rating.objects.count() == 4
    assert study.judges.get(name="again").version.verdicts.count() == 3

    erase_transcripts(study, ["curt-1"])
    for kind, texts in expected.items():
        left = rows(lead.get(f"{PAGE}/{kind}.jsonl?protected_text=1"), transcript="curt-1")
        assert left
        assert not [row for row in left if any(map(row.get, texts))]
