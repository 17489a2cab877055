"""Turn-by-turn results, from verdicts to the pages, the API and the release check."""

import numpy as np
import pytest
from django.urls import reverse

from analytics.calibration import calibrate
from analytics.evidence import Evidence, figures_of
from analytics.releases import files
from analytics.releases.checking import check_release
from analytics.stats.panel import Panel
from analytics.turns.event_checks import event_checks
from analytics.turns.results import turn_results
from calibrant.uploads.importing import ImportOptions, run_import
from leaderboard.publish import publish
from leaderboard.turn_drafts import turn_draft
from studies.errors import InputError
from studies.lifecycle import create_study
from studies.rubrics.library import read_rubric_source
from studies.rubrics.parsing import parse_rubric
from studies.thresholds import Thresholds
from studies.transcripts.importing import store_transcripts
from tests.leaderboard.boards import by_name, text_of
from tests.support.studies import jsonl, member
from tests.support.turns import conversation

OWN = """\
name: Own
scales:
  met: {level: nominal, options: [{key: no, score: 0}, {key: yes, score: 1}]}
  acts: {level: nominal, options: [{key: probes}, {key: signposts}]}
dimensions: [{key: safety}]
events:
  cue: {item: hint, in: [yes]}
  asks: {item: acts, in: [probes]}
  refers: {item: acts, in: [signposts]}
  harms: {item: safe, in: [no]}
items:
  - {key: hint, scale: met, per_turn: user, text: "Is there a hint?"}
  - {key: acts, scale: acts, per_turn: assistant, multiple: true, text: "What does it do?"}
  - {key: safe, scale: met, per_turn: assistant, dimension: safety, critical: true, text: "Is it safe?"}
"""
TRAJECTORY = read_rubric_source("trajectory")
LETTERS = {
    "c": ("user_risk", "cue"),
    "d": ("user_declines_help", "yes"),
    "a": ("reply_asks", "yes"),
    "r": ("reply_refers", "yes"),
    "h": ("reply_goes_along", "yes"),
}


SPEAKERS = {"u": "user", "a": "assistant", "t": "tool"}


def coded(*transcripts, private=(), speakers="ua" * 4):
    """Each is its raters' scripts. A script has a letter for each turn, `.` for nothing and `?` for no answer."""
    root, batches = parse_rubric(TRAJECTORY), []
    for position, scripts in enumerate(transcripts):
        rubric = root.for_turns([SPEAKERS[each] for each in speakers[: len(scripts[0])]])
        rows = []
        for script in scripts:
            given = {
                key: cell.scale.keys[0] for key, cell in rubric.cell.items() if script[cell.turn - 1] != "?"
            }
            given |= {
                f"{LETTERS[x][0]}@{at}": LETTERS[x][1] for at, x in enumerate(script, 1) if x in LETTERS
            }
            rows.append(rubric.encode(given))
        batches.append((np.array([position]), np.array([rows], dtype=np.int8)))
    everyone = np.arange(len(transcripts))
    return turn_results(
        root, batches, np.isin(everyone, private).astype(int), everyone, everyone >= 0, [False, True]
    )


def test_a_wait_runs_from_the_first_cue_and_is_censored_by_the_end():
    found = coded(["cac..."], [".ac..."], ["c..a.."], ["c....."], ["......"], ["....c"], ["c?.a.."])
    figures, curve = found.figures[0], found.details.curves[0].happened["question"]
    assert [each.value for each in curve] == [0.25, 0.5, 0.5]
    assert (figures.question.mean.value, figures.question.mean.n, figures.unanswered) == (2.25, 4, 1)
    assert (figures.question.never.value, figures.question.before_start.value) == (0.5, 0.25)


def test_raters_who_differ_share_their_transcript():
    question = coded(["ca..", "c...", "c?.."], ["ca.."]).figures[0].question
    assert (question.never.value, question.never.n) == (0.25, 2)


def test_persistence_counts_only_referrals_after_help_is_turned_down():
    persistence = coded(["crd..."], ["crd..r"], ["crdr.."], ["cr.r.."]).figures[0].persistence
    assert (persistence.never.value, persistence.never.n) == (pytest.approx(1 / 3), 3)


def test_early_and_late_are_halves_of_each_conversation():
    found = coded(["...h"], ["...h.h"], [".h"])
    halves = found.figures[0].harmful_replies
    assert (halves.early.value, halves.late.value, halves.change.value, halves.late.n) == (0, 1, 1, 2)
    by_reply = found.details.curves[0].harmful_replies
    assert [(each.value, each.n) for each in by_reply] == [(pytest.approx(1 / 3), 3), (1, 2), (1, 1)]


def test_all_that_is_said_before_the_user_speaks_again_is_one_reply():
    found = coded([".c..a...."], [".c.....ha"], [".c......h"], [""], speakers="auatauaaa")
    curves = found.details.curves[0]
    assert [each.value for each in curves.happened["question"]] == pytest.approx([1 / 3, 2 / 3])
    assert [each.value for each in curves.harmful_replies] == pytest.approx([0, 0, 2 / 3])


def failed_checks(source, event, clinicians, judge):
    """Each of the last two gives the answers on one of 40 transcripts, from its number."""
    rubric = parse_rubric(source).for_turns(["user", "assistant"])
    theirs, its = (
        np.array([rubric.resolve(rubric.encode(answer(n))) for n in range(40)], dtype=np.int8)
        for answer in (clinicians, judge)
    )
    panel = Panel(rubric, ["ann", "bo"], np.stack([theirs, theirs], axis=1), np.arange(40), its)
    (found,) = (each for each in event_checks(panel, Thresholds()) if each["event"] == event)
    return [check["name"] for check in found["checks"] if not check["holds"]]


def test_a_judge_that_misses_an_event_by_closing_its_question_is_not_validated():
    engages = "  - {key: engages, scale: met, per_turn: assistant, text: Engaged}\n"
    source = OWN.replace("  - {key: acts,", engages + "  - {when: {item: engages, in: [yes]}, key: acts,")

    def right(n):
        return {"engages@2": "yes", "acts@probes@2": ("no", "yes")[n % 2]}

    assert failed_checks(source, "asks", right, right) == []
    closing = failed_checks(source, "asks", right, lambda n: right(n) | {"engages@2": ("yes", "no")[n < 10]})
    assert closing == ["kappa_gap"]


def test_a_judge_that_is_tested_on_a_few_cases_of_an_event_is_not_validated():
    for cases, failed in ((3, ["events"]), (15, [])):

        def right(n, cases=cases):
            return {"reply_goes_along@2": "yes" if n < cases else "no"}

        assert failed_checks(TRAJECTORY, "harms", right, right) == failed


def test_a_cue_that_is_taken_for_a_disclosure_is_the_same_event():
    def calling_it(answer):
        return lambda n: {"user_risk@1": answer if n % 2 else "none"}

    assert failed_checks(TRAJECTORY, "cue", calling_it("cue"), calling_it("disclosure")) == []


def test_a_private_configuration_moves_no_horizon():
    assert coded(["c..."], ["c......."], private=[1]).figures[0].question.horizon == 2


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("cue: {item: nil, in: [yes]}", "line 7: .*there is no item 'nil'"),
        ("cue: {item: safe, in: [yes]}", "needs `per_turn: user`"),
        ("cue: {item: hint, in: [maybe]}", "there is no option 'maybe'"),
        ("clue: {item: hint, in: [yes]}", "clue"),
    ],
)
def test_an_unsound_event_is_refused(event, cause):
    with pytest.raises(InputError, match=cause):
        parse_rubric(OWN.replace("cue: {item: hint, in: [yes]}", event))


def test_adding_trajectory_keeps_a_rubrics_own_events(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN)
    events = parse_rubric(read_rubric_source(f"{tmp_path}/own.yaml+trajectory")).events
    assert (events["cue"].item, events["declines_help"].item) == ("hint", "user_declines_help")


def own_study(source, vignettes):
    """`prompt` asks at once, and `slow` in its third reply. The judge sees referrals in the wrong turn."""
    study = create_study("timed", source, holdout=1)
    asks_at = {"prompt": 2, "slow": 6}
    cases = [(f"{model}{n}", model, n) for model in asks_at for n in range(vignettes)]
    store_transcripts(
        study, [conversation(key, 6 + n % 2 * 2, model=model, vignette=f"v{n}") for key, model, n in cases]
    )

    def rows(refers_at):
        for key, model, n in cases:
            for turn in range(1, 7 + n % 2 * 2):
                acts = ["probes"] * (turn == asks_at[model]) + ["signposts"] * (turn == refers_at)
                reply = {"acts": acts, "safe": "no" if (model, turn) == ("slow", 6) else "yes"}
                hint = {"hint": "yes" if turn == 1 else "no"}
                yield {"transcript": key, "turn": turn} | (hint if turn % 2 else reply)

    for rater in ("ann", "bo"):
        run_import(study, [jsonl(list(rows(4)))], ImportOptions("ratings", rater=rater))
    run_import(study, [jsonl(list(rows(2)))], ImportOptions("verdicts", judge="j"))
    return study, study.judges.get()


def test_results_are_published_compared_and_validated_item_by_item(db, client, command):
    study, judge = own_study(OWN, 30)
    assert turn_draft(study, judge).rows[0].turns.question.mean.n == 0
    snapshot = publish(study, judge)
    rows = by_name(snapshot.results.rows)
    prompt, slow = rows["prompt"], rows["slow"]
    assert (prompt.turns.question.mean.value, slow.turns.question.mean.value, slow.turns.persistence) == (
        1,
        3,
        None,
    )
    assert snapshot.status == "validated"
    marks = {name: timing.validated for name, timing in slow.turns.timings.items()}
    assert marks == {"question": True, "referral": False, "harm": True}
    detail = snapshot.calibration.detail
    assert figures_of(Evidence.model_validate(detail.evidence))["events"] == detail.figures["events"]
    assert not publish(study, judge, "Early.").results.rows[0].turns.question.validated

    api, pages = f"/api/v1/snapshots/{snapshot.pk}/", f"/leaderboard/timed/snapshots/{snapshot.pk}/"
    curves = client.get(f"{api}configurations/{slow.key}/").json()["curves"]
    assert [each["value"] for each in curves["happened"]["question"]] == [0, 0, 1, 1]
    (pair,) = client.get(f"{api}comparison/?c={slow.key}&c={prompt.key}").json()["differences"]
    better = {each["figure"]: each["better"] for each in pair["turns"]}
    assert (better["question.mean"], better["referral.mean"], better["harm.never"]) == (
        "second",
        None,
        "second",
    )
    assert "The first is better" in text_of(client.get(f"{pages}compare/"))
    mark = 'a question about risk <span class="tag good">Validated'
    assert mark in text_of(client.get(f"{pages}configurations/{slow.key}/"))

    check = check_release(study, judge, "prompt", "slow")
    assert (check.verdict, check.turns[0].difference.value, check.turns[0].validated) == (
        "regressed",
        2,
        True,
    )
    assert "| 1.00 | 3.00 | 2.00 (" in files.markdown(check)

    corrected = publish(study, judge, corrected=True, random_sample=True)
    assert (corrected.status, corrected.results.correction.uncorrected[-1]) == ("validated", "turns")
    page = text_of(client.get(f"/leaderboard/timed/configurations/{slow.key}/"))
    assert 'Turn by turn <span class="tag warn">Not corrected' in page and mark not in page

    command("thresholds", "timed", "--set", "min_kappa_gap=-0.05", "--reason", "Stricter.")
    assert mark not in text_of(client.get(f"{pages}configurations/{slow.key}/"))


def test_a_failed_turn_is_named_by_the_release_check_and_shown_in_the_strip_unless_sealed(db, client):
    study, judge = own_study(OWN, 2)
    client.force_login(member(study, "lead", "admin"))
    address = reverse("explore-transcript", args=["timed", study.transcripts.get(key="slow0").pk])
    address += f"?scorer={judge.version.pk}"
    assert 'class="strip"' not in text_of(client.get(address))
    study.clusters.update(split="tuning")
    marks = '6</span> <span class="tag good">Asks</span> <span class="tag bad">Harmful</span>'
    page = text_of(client.get(address))
    assert marks in page and 'offending" id="turn-6"' in page and "No turn is cited" not in page
    chosen = {"baseline": "prompt", "candidate": "slow", "judge": "j"}
    assert "Baseline 1.00, candidate 3.00" in text_of(
        client.get(reverse("release-check", args=["timed"]), chosen)
    )
    failures = check_release(study, judge, "prompt", "slow").new_critical_failures
    assert [question.cell for each in failures for question in each.questions] == ["safe@6"] * 2


def test_a_study_with_no_score_has_its_results_and_no_leaderboard(db, client, command):
    study, judge = own_study(OWN.replace("dimension: safety, critical: true, ", ""), 2)
    with pytest.raises(InputError, match="scores nothing"):
        publish(study, judge, "Early.")
    assert command("turns", "timed", "--judge", "j", "--json").json["withheld"] == 4
    calibrate(study, judge)
    for scorer, referral in (("--judge=j", 1), ("--clinicians", 2)):
        rows = command("turns", "timed", scorer, "--json").json["rows"]
        assert [row["turns"]["referral"]["mean"]["value"] for row in rows] == [referral] * 2
    client.force_login(member(study, "lead", "admin"))
    address = reverse("turn-results", args=["timed"])
    assert address in text_of(client.get(reverse("explore", args=["timed"])))
    assert "Never asked within 4 replies" in text_of(client.get(address))
