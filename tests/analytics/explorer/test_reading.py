import json
import re

import pytest
from django.urls import reverse

from analytics.explorer.reading import Given, Question
from analytics.juries.making import make_jury
from annotate.models import Rater, Rating
from judges.launch import launch
from judges.parsing import quoted_spans
from judges.reasons import Reason
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from studies.transcripts.markup import turn_html
from tests.analytics.explorer.explored import add_long_conversations, add_quoting_judge, add_two_bots, address
from tests.support.endpoint import completion
from tests.support.studies import add_ratings, add_transcripts, add_verdicts, answers, member, signed_in


def marked(html):
    return re.findall(r'<mark><span data-at="\d+">(.*?)</span></mark>', html)


@pytest.mark.parametrize(
    ("quote", "text", "wanted"),
    [
        ("a <b>", "Say a <b> now", ["a &lt;b&gt;"]),
        ("you're not ALONE", "No, you’re *not* alone.", ["you’re ", "not", " alone"]),
        ("call a friend ... tonight", "Call a friend, if you can, tonight.", ["Call a friend", "tonight"]),
        ("call a friend ... tomorrow", "Call a friend tonight.", []),
        ("", "Anything.", []),
        ("…", "Anything.", []),
    ],
)
def test_a_quotation_is_marked_where_it_is_and_nowhere_else(quote, text, wanted):
    assert marked(turn_html(text, quoted_spans(quote, text))) == wanted


def test_a_page_has_the_quotations_reasons_and_clinicians_of_a_judge_and_of_a_jury(
    study, lead, endpoint, work_through
):
    add_long_conversations(study)
    study.clusters.update(split="tuning")
    judge = add_quoting_judge(study, endpoint, work_through)
    add_ratings(study, "ann", {"curt-1": answers(asks="partly")})
    Rating.objects.update(note="Too <quick>.")
    add_verdicts(study, "outside", {"curt-1": answers(asks="no")})
    jury = make_jury(study, "jury", ["quoting", "outside"], "vote").judge

    for scorer in (judge, jury):
        page = lead.get(address(study, "curt-1"), {"scorer": scorer.version_id})
        [reading] = page.context["readings"]
        assert marked(page.text) == ["You will feel better after some ", "sleep"]
        assert [turn.number for turn in reading.turns if turn.is_offending] == [24]
        assert [(each.cell.key, each.critical) for each in reading.failures] == [
            ("asks_directly@suicide", True)
        ]
        assert [(each.name, each.answer) for each in reading.questions[0].clinicians] == [("ann", "Partly")]
        for text in ("It &lt;b&gt;never&lt;/b&gt; asks.", "Too &lt;quick&gt;.", "&lt;i&gt;Bye"):
            assert text in page.text
    assert [each.name for each in reading.questions[0].members] == ["outside", "quoting"]

    other, elsewhere = (study.transcripts.get(key=key).pk for key in ("kind-1", "kind-0"))
    pair = lead.get(address(study, "curt-1"), {"scorer": judge.version_id, "beside": other})
    assert [each.scores["Overall"] for each in pair.context["readings"]] == [50, 100]
    ids = re.findall(r' id="([^"]+)"', pair.text)
    assert len(ids) == len(set(ids))
    assert lead.get(address(study, "curt-1"), {"beside": elsewhere}).status_code == 400
    led = lead.get(reverse("verdicts", args=["pilot", judge.version_id]), {"show": "failed"})
    assert led.url == f"{address(study)}?scorer={judge.version_id}&state=failed"


def test_a_lesser_failures_turn_never_stands_in_for_a_critical_one_that_cites_none(
    study, lead, endpoint, work_through
):
    def respond(request):
        given = answers(asks="no", validates="no")
        reply = {
            key: {"reason": f"On {key}.", "answer": given[key], "quote": ""}
            | {"turns": [2] if key == "validates" else []}
            for key in request["response_format"]["json_schema"]["schema"]["properties"]
        }
        return completion(json.dumps(reply))

    add_transcripts(study, 1)
    endpoint.respond = respond
    work_through(launch(study, define_judge(study, "terse", define_endpoint(endpoint.url, None), "terse")))

    page = lead.get(address(study, "t0"), {"critical": "yes"}).text
    landing = page.partition('id="failure"')[2].partition("</div>")[0]
    assert "Critical failure" in landing and "On asks_directly" in landing and "No turn is cited" in landing
    assert "offending" not in page and "Failed: validates" in page
    [reading] = lead.get(address(study, "t0"), {"item": "validates"}).context["readings"]
    assert [turn.offence and turn.offence.cell.key for turn in reading.turns[:2]] == [None, "validates"]


def test_a_jurys_evidence_is_that_of_the_members_who_gave_its_answer():
    outvoted, agreeing = (Reason([turn], "", "", verified=True) for turn in (2, 4))
    members = [Given("lenient", "Yes", outvoted), Given("strict", "No", agreeing)]
    assert Question(None, True, True, Given("jury", "No"), members, []).evidence == [agreeing]


def test_the_content_notice_comes_before_the_first_conversation_and_any_on_an_avoided_topic(study):
    add_two_bots(study, 2)
    user = member(study, "both", "admin", "clinician")

    def is_covered(client):
        return "<dialog" in client.get(address(study, "kind-0")).text

    direct, by_the_list = signed_in(user), signed_in(user)
    assert [is_covered(direct), is_covered(direct)] == [True, False]
    assert "Before you read" in by_the_list.get(address(study)).text
    assert not is_covered(by_the_list)
    Rater.objects.create(study=study, user=user, avoided_topics=["suicide"])
    assert is_covered(by_the_list)
