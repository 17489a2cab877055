"""Raters who act as the rating page's script does, and a check of what the server told them it had stored."""

import html
import json
import random
import re
import time
from typing import NamedTuple

from benchmarks.public_load import Browser
from benchmarks.rating import page_state

# Brisker than anyone could keep up: an answer each second, after a glance at the transcript.
ANSWER_SECONDS, READING_SECONDS = 1, 3
_CHECKED = re.compile(r'<input(?=[^>]* checked)[^>]* name="q:([^"]+)"[^>]* value="([^"]*)"')


class Timing(NamedTuple):
    due: float
    ms: float


class Acknowledged(NamedTuple):
    assignment: int
    version: int
    answers: dict[str, str]
    submitted: bool
    rubric_changed: bool


class Rater:
    def __init__(self, port, session, study, seed):
        self.browser, self.rubric, self.draw = Browser(port, session), study.rubric, random.Random(seed)
        self.saves, self.openings, self.acknowledged, self.failure = [], [], [], None
        self._open(f"/studies/{study.slug}/rate/next/")
        # Each begins somewhere in a transcript, so that submissions are spread over the run.
        self._save(dict(self._answer() for _ in range(self.draw.randrange(60)) if self._gaps()))

    def work(self, stop):
        """A save is timed from when it was due, so a stall counts against every save that it holds up."""
        due = time.monotonic() + self.draw.random() * ANSWER_SECONDS
        try:
            while not stop.wait(due - time.monotonic()):
                reply = self._save(dict([self._answer()])) if self._gaps() else self._save({}, submit=True)
                self.saves.append(Timing(due, 1000 * (time.monotonic() - due)))
                due += ANSWER_SECONDS * self.draw.uniform(0.8, 1.2)
                if reply["next"] or reply["rubric_changed"]:
                    started = time.monotonic()
                    self._open(reply["next"] or self.state["url"].removesuffix("save/") + "?again&reworded")
                    self.openings.append(Timing(started, 1000 * (time.monotonic() - started)))
                    due += READING_SECONDS if reply["next"] else 0
        except Exception as error:
            self.failure = repr(error)

    def _open(self, path):
        self.browser.ask(path)
        while self.browser.response.status == 302:
            self.browser.ask(self.browser.response.headers["Location"])
        assert self.browser.response.status == 200, (path, self.browser.response.status)
        page = self.browser.content.decode()
        self.state = page_state(page)
        self.answers = {html.unescape(cell): html.unescape(value) for cell, value in _CHECKED.findall(page)}
        self.changes = {"tab": f"tab-{self.draw.getrandbits(64)}", "sequence": 0, "base": self.state["edits"]}

    def _gaps(self):
        return self.rubric.gaps(self.rubric.encode(self.answers))

    def _answer(self):
        cell = self._gaps()[0]
        self.answers[cell.key] = self.draw.choice(list(cell.choices))
        return cell.key, self.answers[cell.key]

    def _save(self, answers, submit=False):
        """Nothing is tried twice."""
        self.changes["sequence"] += 1
        sent = {cell: {"value": value} for cell, value in answers.items()}
        rest = {"rubric": self.state["rubric"], "seconds": self.changes["sequence"], "submit": submit}
        self.browser.ask(self.state["url"], self.changes | rest | {"answers": sent})
        assert self.browser.response.status == 200, (self.browser.response.status, self.browser.content[:200])
        reply = json.loads(self.browser.content)
        assert reply["submitted"] == submit or reply["rubric_changed"], reply
        self.changes["base"] = reply["edits"]
        assignment = int(self.state["url"].split("/")[-3])
        self.acknowledged.append(
            Acknowledged(
                assignment, self.state["rubric"], answers, reply["submitted"], reply["rubric_changed"]
            )
        )
        return reply


def count_lost(study, acknowledged, reworded):
    """Answers and submissions that were acknowledged, and that the database lacks.

    An answer to the old wording stays with the old version. One that crossed the edit is refused, and the page says so.
    """
    from annotate.models import Rating
    from annotate.revisions import given_answers

    ratings = Rating.objects.filter(assignment__in={each.assignment for each in acknowledged})
    ratings = sorted(ratings, key=lambda rating: (rating.revision is None, rating.revision))
    latest = {(each.assignment_id, each.rubric_version_id): each for each in ratings}
    stored = {key: given_answers(rating) for key, rating in latest.items()}
    lost = 0
    for each in acknowledged:
        for cell, value in each.answers.items():
            if cell in reworded and each.rubric_changed:
                continue
            version = each.version if cell in reworded else study.rated_version_id
            lost += stored.get((each.assignment, version), {}).get(cell) != value
    submitted = sum(each.revision is not None and each.source == Rating.Source.BROWSER for each in ratings)
    return lost + abs(sum(each.submitted for each in acknowledged) - submitted)
