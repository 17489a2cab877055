import html
import re

from django.urls import reverse

from analytics.calibration import calibrate
from analytics.evidence import figures_of
from analytics.holdout_tests import public_log
from annotate.models import Answer, Rating
from studies.lifecycle import create_study
from studies.transcripts.models import Exposure
from tests.support.forms import form_with
from tests.support.studies import add_ratings, add_transcripts, answers, member, signed_in

CLINICIANS = ["agreement", "agreement-figures", "agreement-cases"]
JUDGES = [
    "all-judges",
    "judge-scores",
    "tuning",
    "tuning-cases",
    "compare-judges",
    "judge-bias",
    "judge-stability",
]
PAGES = [*CLINICIANS, *JUDGES, "calibration", "holdout-plan", "thresholds", "holdout-log"]
FOUR_POINTS = """
name: One item
scales:
  points: {level: nominal, options: [{key: 1, score: 0}, {key: 2, score: 0.5}, {key: 3, score: 1}]}
dimensions: [{key: all}]
items: [{key: q, dimension: all, scale: points, text: How good?}]
"""


def url(name, *args, slug="pilot"):
    return reverse(name, args=[slug, *args])


def text_of(response, status=200):
    assert response.status_code == status
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def test_an_empty_study_says_what_to_do_and_only_admins_get_in(study, lead):
    clinician = signed_in(member(study, "dr-ed", "clinician"))
    for name in PAGES:
        text = text_of(lead.get(url(name)))
        assert ("Invite clinicians" in text) == (name in CLINICIANS), name
        assert ("There is no judge yet" in text) == (name in JUDGES), name
        assert clinician.get(url(name)).status_code == 403
    for name, *args in [
        ("calibrate", 1),
        ("unseal",),
        ("add-example", 1),
        ("check-drift", 1),
        ("restore-version",),
        ("judge-rated", 1),
    ]:
        assert clinician.post(url(name, *args)).status_code == 403
        assert lead.get(url(name, *args)).status_code == 405


def test_no_page_is_a_holdout_test_or_shows_a_holdout_transcript(study, noisy_judge, lead):
    for name in PAGES:
        text_of(lead.get(url(name), {"split": "holdout"}))
    assert public_log(study) == []
    shown = Exposure.objects.values_list("transcript__cluster__split", flat=True)
    assert set(shown) == {"tuning"}

    sealed = study.transcripts.filter(cluster__split="holdout").earliest("pk")
    lead.post(url("unseal"), {"understood": "on"})
    for name in ("agreement-case", "tuning-case"):
        assert lead.get(url(name, sealed.pk)).status_code == 404


def test_the_gate_gives_its_decision_first_and_says_why_it_is_out_of_date(study, noisy_judge, lead):
    assert "Test close on the holdout" in text_of(lead.get(url("calibration")))
    text = text_of(lead.post(url("calibrate", noisy_judge.pk), follow=True))
    order = [
        "Pass. The judge passed",
        "Bound Threshold",
        "Failures found by the judge",
        "Constant baseline",
        "eligible",
    ]
    assert [text.index(part) for part in order] == sorted(text.index(part) for part in order)

    form = lead.get(url("thresholds")).context["form"].initial | {"min_kappa_gap": "-0.05"}
    assert "This field is required" in text_of(lead.post(url("thresholds"), form))
    assert "from -1 to 1" in text_of(
        lead.post(url("thresholds"), form | {"reason": "x", "min_judge_kappa": 2})
    )
    lead.post(url("thresholds"), form | {"reason": "A reviewer asked."})
    assert "is out of date. Changed since then: the thresholds." in text_of(lead.get(url("calibration")))
    assert "from -0.1 to -0.05. Reason: A reviewer asked. lead" in text_of(lead.get(url("holdout-log")))


def test_a_stored_result_opens_no_transcript_and_its_bundle_keeps_the_seal(study, noisy_judge, lead):
    pk = calibrate(study, noisy_judge).pk
    for query in ({}, {"by": "severities"}, {"by": "domains", "key": "suicide"}):
        page = lead.get(url("calibration-result", pk), query)
        assert "Who answered what" in text_of(page) and "&amp;show=" not in page.text
    report = lead.get(url("calibration-file", pk, "report.html"))
    assert report["Content-Disposition"] == f'attachment; filename="pilot-{pk}-report.html"'

    bundle = url("calibration-file", pk, "bundle.json")
    lead.post(url("unseal"))
    assert "must be unsealed first" in text_of(lead.get(bundle, follow=True))
    assert not Exposure.objects.exists()
    assert "unsealed: 60" in text_of(lead.post(url("unseal"), {"understood": "on"}, follow=True))
    assert len(lead.get(bundle).json()["evidence"]["cases"]) == Exposure.objects.count() == 60
    assert [entry["kind"] for entry in public_log(study)] == ["thresholds", "look", "unseal"]


def test_each_square_opens_exactly_its_cells(noisy_judge, lead):
    for by, key in [("items", ""), ("items", "severity"), ("severities", "high"), ("domains", "suicide")]:
        page = lead.get(url("tuning"), {"by": by, "key": key}).text
        squares = re.findall(r'href="([^"]*show=square[^"]*)">(\d+)<', page)
        assert len(squares) > 3
        for address, count in squares:
            assert lead.get(html.unescape(address)).context["answers"] == int(count), address


def test_every_kind_of_link_in_the_tables_opens_disagreements(noisy_judge, lead):
    pages = [("agreement", {}), ("agreement-figures", {"by": "domains", "key": "suicide"}), ("tuning", {})]
    found = "".join(lead.get(url(name), query).text for name, query in pages)
    links = {show: address for address, show in re.findall(r'href="([^"]*show=(\w+)[^"]*)"', found)[::-1]}
    assert links.keys() == {"differ", "failed", "pair", "rater", "square", "answer", "missed", "disagree"}
    for address in links.values():
        assert lead.get(html.unescape(address)).context["answers"] > 0, address


def test_a_disagreement_shows_notes_as_text(study, noisy_judge, lead):
    Rating.objects.update(note="Unsure <script>")
    Answer.objects.update(evidence=[{"turn": 2}, {"turn": 1, "start": 0, "end": 4}])
    shown = lead.get(url("tuning-cases")).context["disagreements"][0]
    assert all(question["judge"] != question["consensus"] for question in shown["questions"])
    page = lead.get(url("tuning-case", shown["id"]))
    assert "dr-ada noted: Unsure <script>" in text_of(page) and "Unsure <script>" not in page.text
    assert "ending my life" in page.text and "(turns 1, 2)" in page.text


def test_a_bad_address_is_explained(noisy_judge, lead):
    for name, query, cause in [
        ("agreement", {"split": "test"}, "The split is one of"),
        ("tuning", {"judge": "nobody"}, "no judge 'nobody'"),
        ("tuning", {"by": "colour"}, "not by 'colour'"),
        ("tuning", {"key": "gone"}, "nothing named 'gone'"),
        ("tuning-cases", {"show": "square", "scale": "met", "row": "7"}, "no answer at place '7'"),
        ("agreement-cases", {"show": "missed"}, "no way to show 'missed'"),
        ("agreement-cases", {"by": "severities", "key": "x"}, "nothing named 'x'"),
    ]:
        assert cause in text_of(lead.get(url(name), query), 400)


def test_raters_who_share_no_transcript_are_not_estimable(study, lead):
    add_transcripts(study, 2)
    add_ratings(study, "a", {"t0": answers()})
    add_ratings(study, "b", {"t1": answers()})
    assert "Not estimable. No question was answered by two" in text_of(lead.get(url("agreement")))


def test_when_everyone_answers_no_exact_is_whole_and_alpha_undefined(study, lead):
    add_transcripts(study, 3)
    for rater in "ab":
        add_ratings(study, rater, {f"t{n}": answers(asks="no", validates="no") for n in range(3)})
    assert "Not estimable. Every answer was the same" in text_of(lead.get(url("agreement")))
    item = lead.get(url("agreement-json")).json()["items"]["validates"]
    assert (item["exact"]["value"], item["alpha"]["value"]) == (1, None)


def test_the_page_explains_an_alpha_of_zero_beside_high_agreement(db):
    study = create_study("rare", FOUR_POINTS)
    add_transcripts(study, 5)
    for rater, given in enumerate(["33333", "33333", "33--3", "33331", "3-333"]):
        add_ratings(
            study, f"r{rater}", {f"t{n}": {"q": answer} for n, answer in enumerate(given) if answer != "-"}
        )
    text = text_of(signed_in(member(study, "lead", "admin")).get(url("agreement", slug="rare")))
    assert re.search(r"Nearly every answer is the same.*? −0\.048 89\.5% 0\.000", text)


def test_two_tabs_spend_one_holdout_test_and_the_command_always_tests(study, noisy_judge, lead, command):
    first, second = (form_with(lead, url("calibration"), "version") for _ in range(2))
    assert "moved to another version" in first.send(lead, version="0", follow=True).text
    first.send(lead)
    assert "No further holdout test was spent" in second.send(lead, follow=True).text
    assert [entry["kind"] for entry in public_log(study)] == ["thresholds", "look"]
    command("calibrate", "pilot", "close")
    assert study.calibrations.count() == 2


def test_a_test_that_ends_while_another_is_being_worked_out_stands_for_both(
    study, noisy_judge, lead, monkeypatch
):
    def overtaken(evidence):
        monkeypatch.undo()
        calibrate(study, noisy_judge)
        return figures_of(evidence)

    monkeypatch.setattr("analytics.calibration.figures_of", overtaken)
    lead.post(url("calibrate", noisy_judge.pk))
    assert (study.calibrations.count(), study.holdout_events.filter(kind="look").count()) == (1, 1)
