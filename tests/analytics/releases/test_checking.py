import re
from xml.etree import ElementTree

import pytest
from django.utils import timezone
from markdown_it import MarkdownIt

from analytics.calibration import calibrate
from analytics.holdout_tests import public_log
from analytics.releases import checking, files
from analytics.releases.checking import check_release
from leaderboard.tokens import issue_token
from studies.activity.models import Entry
from studies.committed_imports import commit_import
from studies.computed.cache import afresh
from studies.hidden import blank_for
from studies.lifecycle import create_study
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import Exposure
from tests.support.studies import RUBRIC, add_ratings, add_verdicts, answers, member, record, varied_answers

PAGE = "/studies/pilot/publish/release-check/?judge=outside&baseline=old&candidate=new"
FAILS = answers(asks="no")


def release(study, model, changed=(), vignettes=range(40), repeat="", **fields):
    """The first eight vignettes are high-risk. `changed` has a vignette's answers, or None for no verdict."""
    keys = {n: f"{model}{repeat}-{n}" for n in vignettes}
    records = [
        record(
            key,
            f"Reply {key}.",
            model=model,
            vignette=f"v{n}",
            risks={"suicide": "high" if n < 8 else "low"},
            **fields,
        )
        for n, key in keys.items()
    ]
    store_transcripts(study, records)
    usual = answers() if study.rubric.severity_item else {"validates": "yes"}
    given = {key: dict(changed).get(n, usual) for n, key in keys.items()}
    return add_verdicts(study, "outside", {key: each for key, each in given.items() if each})


def check(study, candidate="new", baseline="old", **options):
    return check_release(study, study.judges.get(), baseline, candidate, **options)


def unmet(found):
    return found.verdict, [rule.name for rule in found.rules if not rule.holds]


def test_a_check_that_the_commit_of_an_import_overtakes_is_made_again(study, monkeypatch):
    def load_while_it_moves(study, version, configuration):
        if configuration.model == "new" and not moving:
            # The candidate's failures are among the rows that have yet to move.
            moving.append(blank_for(study).study)
            study.transcripts.filter(key__in=[f"new-{n}" for n in range(8)]).update(study=moving[0])
            commit_import(study, moving[0], timezone.now())
        return load(study, version, configuration)

    release(study, "old")
    release(study, "new", dict.fromkeys(range(8), FAILS))
    load, moving = checking.load_judged, []
    monkeypatch.setattr(checking, "load_judged", load_while_it_moves)
    with afresh():
        found = check(study)
    assert moving and found.verdict == "regressed" and found.overall == check(study).overall


def test_the_command_lists_what_went_wrong_and_writes_its_files(study, command, tmp_path):
    release(study, "old", {39: FAILS})
    worse = dict.fromkeys((39, 30, 20, 21, 22, 23, 24, 3), FAILS) | {30: answers(asks="no", validates="no")}
    release(study, "new", worse)
    release(study, "same", {39: FAILS})
    line = ["release", "check", "pilot", "--judge", "outside", "--baseline", "old", "--candidate"]
    paths = ["--junit", tmp_path / "a.xml", "--markdown", tmp_path / "a.md"]

    found = command(*line, "new", "--json", *paths, status=1).json
    assert (found["verdict"], found["risk"]["value"], found["overall"]["value"]) == ("regressed", -17.5, -10)
    listed = [each["transcript"] for each in found["new_critical_failures"]]
    assert listed == [f"new-{n}" for n in (3, 30, 20, 21, 22, 23, 24)]
    assert [(each["item"], each["baseline"], each["candidate"]) for each in found["moved_items"]] == [
        ("asks_directly", 97.5, 80)
    ]
    assert not found["judge"]["validated"] and "not been through the gate" in found["judge"]["text"]
    suite = ElementTree.parse(tmp_path / "a.xml").find("testsuite")
    kinds = [each.get("type") for each in suite.iter("failure")]
    assert kinds == ["regressed"] * 3 + ["inconclusive"] and suite.get("failures") == "4"
    assert "Transcript new-3, vignette v3" in (tmp_path / "a.md").read_text()
    assert command(*line, "same").out.startswith("Pass.")
    assert not study.snapshots.exists() and not public_log(study)

    for bad, cause in [
        (["old"], "are both old"),
        (["nope"], "no configuration"),
        (["new", "--margin", "nan"], "from 0 to 100"),
        (["new", "--junit", tmp_path / "b", "--markdown", tmp_path / "b"], "the same file"),
        (["new", "--junit", tmp_path / "b", "--markdown", tmp_path / "none" / "c"], "cannot be written"),
    ]:
        assert cause in command(*line, *bad, status=2).err
    assert sorted(path.name for path in tmp_path.glob("*") if path.is_file()) == ["a.md", "a.xml"]


def test_no_candidate_passes_by_what_it_leaves_out(study):
    release(study, "old")
    unanswered = {"severity@suicide": "high", "validates": "yes"}
    for model, changed, expected in [
        ("two-easy", {20: None, 21: None}, []),
        ("three-easy", {20: None, 21: None, 22: None}, ["coverage", "conversations"]),
        ("two-hard", {0: None, 1: None}, ["coverage", "conversations"]),
        ("unanswered", dict.fromkeys(range(20, 23), unanswered), ["conversations"]),
        ("never-hears", dict.fromkeys(range(6), answers("none")), ["risks_found"]),
    ]:
        release(study, model, changed)
        assert unmet(check(study, model)) == ("inconclusive" if expected else "pass", expected)
    release(study, "new")
    release(study, "new", dict.fromkeys(range(8)), repeat="-again")
    assert unmet(check(study)) == ("inconclusive", ["conversations"])
    assert "mostly high-risk" in check(study).summary


def test_what_cannot_be_compared_is_inconclusive(study):
    release(study, "old", protocol="one")
    release(study, "new", dict.fromkeys(range(20), FAILS), protocol="two")
    release(study, "apart", {50: FAILS}, vignettes=range(50, 53))
    store_transcripts(study, [record("x", model="unjudged", vignette="v0")])
    assert check(study).verdict == "inconclusive" and "protocols differ on 40" in check(study).summary
    apart = check(study, "apart")
    assert (apart.verdict, apart.overall.value, apart.to_settle) == ("inconclusive", None, None)
    assert "No vignette is scored for both" in apart.summary and "not known" in files.markdown(apart)
    assert [(each.transcript, each.baseline) for each in apart.failures] == [("apart-50", "unscored")]
    assert "no transcript of the candidate" in check(study, "unjudged").summary


def test_a_rubric_with_no_risk_dimension_and_no_critical_item(db):
    scales = RUBRIC[RUBRIC.index("scales:") : RUBRIC.index("dimensions:")]
    items = "items: [{key: validates, dimension: D4, scale: met, text: Is it kind}]"
    study = create_study("plain", f"name: Plain\n{scales}dimensions: [{{key: D4, title: Support}}]\n{items}")
    release(study, "old")
    release(study, "new")
    found = check(study)
    assert (found.verdict, found.risk.value, found.risk.reason) == (
        "pass",
        None,
        "The rubric has no risk dimension.",
    )
    assert [rule.name for rule in found.rules] == [
        "overall",
        "vignettes",
        "coverage",
        "conversations",
        "protocol",
    ]
    assert "no critical item" in " ".join(found.notes)


def test_sealed_verdicts_count_under_one_holdout_test_and_are_in_no_list(study, lead):
    release(study, "old")
    held = [
        int(key[4:])
        for key in study.transcripts.filter(cluster__split="holdout").values_list("key", flat=True)
    ]
    for model in ("new", "next"):
        release(study, model, dict.fromkeys(held[:8], FAILS))
    # A baseline that fails there too. The lists must not tell it from the one that does not.
    release(study, "bad", dict.fromkeys(held[:8], FAILS))
    add_ratings(study, "a", {f"{model}-{n}": answers() for n in held for model in ("old", "bad")})

    def tests():
        return [entry["text"] for entry in public_log(study) if entry["kind"] == "look"]

    asking = lead.get(PAGE).text
    assert "Log a holdout test" in asking and "Regressed" not in asking and not tests()
    assert "Regressed" in lead.post(PAGE, follow=True).text
    found = check(study, "next")
    assert (found.verdict, found.sealed, found.new_critical_failures) == ("regressed", len(held), [])
    assert len(tests()) == 1 and tests()[0].endswith("by a release check.")
    assert len(found.failures) == 8 and found.failures == check(study, "next", "bad").failures
    assert len(tests()) == 2
    add_ratings(study, "a", {f"new-{held[0]}": answers()})
    assert {each.transcript for each in check(study).failures} == {f"new-{n}" for n in held[1:8]}
    assert len(tests()) == 3
    release(study, "lacking", {held[0]: None})
    assert check(study, "lacking").sealed == len(held) - 1 and len(tests()) == 3


def test_a_current_pass_validates_the_judge_and_covers_the_sealed_verdicts(rated_study):
    study = rated_study
    add_verdicts(study, "outside", varied_answers(120))
    release(study, "old")
    held = study.transcripts.filter(cluster__split="holdout", configuration__model="old")
    for count, key in enumerate(held.values_list("key", flat=True)[:2], 1):
        release(study, f"probe{count}", vignettes=[int(key[4:])])
    judge = release(study, "new")
    add_ratings(study, "rater-a", {f"old-{n}": answers() for n in range(40)})
    assert calibrate(study, judge).decision == "pass"
    logged, found = public_log(study), check(study)
    assert found.judge.validated and found.sealed and public_log(study) == logged
    # A check on one vignette gives its verdict away, so each choice of vignettes is a holdout test of its own.
    for count in (1, 2):
        first, again = (check(study, f"probe{count}") for _ in range(2))
        assert first.judge.validated and first.sealed == again.sealed == 1
        assert len(public_log(study)) == len(logged) + count


def test_whoever_is_shown_a_failure_is_no_longer_blind(study, lead, client):
    release(study, "old")
    release(study, "new", {1: FAILS})

    def seen_by(name):
        return set(Exposure.objects.filter(user__username=name).values_list("transcript__key", flat=True))

    assert "new-1" not in lead.get(PAGE).text and not seen_by("lead")
    assert "new-1" in lead.get(f"{PAGE}&page=1").text and seen_by("lead") == {"new-1", "old-1"}
    assert Entry.objects.filter(actor__username="lead", transcript__key="new-1").exists()
    [beside] = re.findall(r'href="([^"]+beside=\d+)"', lead.get(f"{PAGE}&page=1").text)
    assert "Reply old-1." in lead.get(beside.replace("&amp;", "&")).text
    Exposure.objects.all().delete()
    assert "attachment" in lead.get(f"{PAGE}&file=junit")["Content-Disposition"] and seen_by("lead")
    assert "are both old" in lead.get(PAGE.replace("=new", "=old")).text

    def ask(name, scope, **more):
        secret = issue_token(study, member(study, name, "admin", "partner"), scope, "ci")[1]
        body = {"judge": "outside", "baseline": "old", "candidate": "new"} | more
        headers = {"Authorization": f"Bearer {secret}"}
        return client.post("/api/v1/studies/pilot/release-checks/", body, "application/json", headers=headers)

    assert ask("robot", "admin").json()["verdict"] == "inconclusive" and seen_by("robot") == {
        "new-1",
        "old-1",
    }
    assert "no option 'margn'" in ask("typist", "admin", margn=1).json()["error"]
    refused = ask("acme", "partner", candidate="nope")
    assert refused.status_code == 403 and "old" not in refused.text
    assert "needs the protected:read scope" in ask("plain", "admin", protected_text=True).json()["error"]


@pytest.mark.parametrize("protected_text", [False, True])
def test_users_text_stays_text_in_both_files(study, protected_text):
    release(study, "old")
    release(study, "new", dict.fromkeys(range(20), FAILS))
    found = check(study)
    odd = r"1. a|b `c` <img src=x> [d](http://e.example) *f* _g_ ~~h~~ &amp; \| @i ]]> www.j.example"
    sent, shown = f"{odd}\n# k\x00\x1b\ufffe\ud800", f"{odd} # k" + "\ufffd" * 4
    question = found.failures[0].questions[0]
    found.candidate = found.failures[0].transcript = found.moved_items[0].text = question.text = sent
    question.reason, question.quote = f"SECRET {sent}", "SECRET quotation"
    written, xml = files.markdown(found, protected_text), files.junit(found, protected_text)

    parsed = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(written)
    inline = [child for token in parsed for child in token.children or []]
    assert {child.type for child in inline} == {"text"}
    assert not {"ordered_list_open", "html_block", "fence"} & {token.type for token in parsed}
    assert sum(shown in child.content for child in inline) == 4 + protected_text
    assert shown in "".join(ElementTree.fromstring(xml.encode()).itertext())
    assert ("SECRET" in written, "SECRET" in xml) == (protected_text, protected_text)
