"""A clinician's browser tab, as the server sees it."""

import itertools
import json
import re

from annotate.addresses import assignment_id
from annotate.effective_ratings import effective_ratings
from studies.rubrics.codes import unpack
from studies.transcripts.answer_files import answers_of
from tests.support.studies import answers, member, signed_in

_tab_ids = itertools.count()


class Tab:
    """Opens a rating page, by default the rater's next, and saves as the page's script does."""

    def __init__(self, client, study, url=None):
        self.client = client
        self.url = url or client.get(f"/studies/{study.slug}/rate/next/").url
        self.html = client.get(self.url).content.decode()
        self.state = json.loads(re.search(r'<script id="state"[^>]*>(.*?)</script>', self.html)[1])
        self.id, self.sequence, self.base = f"tab-{next(_tab_ids)}", 0, self.state["edits"]
        self.assignment = study.assignments.get(pk=assignment_id(study, int(self.url.split("/")[-2])))

    def save(self, given=None, status=200, **fields):
        self.sequence += 1
        changes = {
            "tab": self.id,
            "sequence": self.sequence,
            "base": self.base,
            "rubric": self.state["rubric"],
        }
        changes["answers"] = {
            cell: value if isinstance(value, dict) else {"value": value}
            for cell, value in (given or {}).items()
        }
        response = self.client.post(self.state["url"], changes | fields, content_type="application/json")
        assert response.status_code == status, response.content
        self.base = response.json().get("edits", self.base)
        return response.json()

    def submit(self, given=None, **fields):
        reply = self.save(answers() if given is None else given, submit=True, **fields)
        assert reply["submitted"], reply
        return reply

    def post(self, action, **data):
        return self.client.post(f"{self.url}{action}/", data)


def clinician(study, name="clinician", *other_roles):
    return signed_in(member(study, name, "clinician", *other_roles))


def counted(study, **options):
    """(rater, answers) for each rating that counts."""
    return [
        (each.rater, answers_of(study.rubric, unpack(each.packed)))
        for each in effective_ratings(study, **options)
    ]


def why_nothing(client, study):
    """What the rater is told when no transcript is given."""
    response = client.get(f"/studies/{study.slug}/rate/next/", follow=True)
    assert response.redirect_chain[-1][0] == f"/studies/{study.slug}/rate/"
    return " ".join(map(str, response.context["messages"]))
