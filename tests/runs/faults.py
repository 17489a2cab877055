"""What the fault tests share: a study to judge, and an endpoint that can be frozen with calls in flight."""

import json
import random
import threading
from collections import Counter
from contextlib import contextmanager

from tests.support.endpoint import error, schema_filler, with_usage
from tests.support.studies import RUBRIC
from tests.support.waiting import PATIENCE, until


def prepare_study(site, url, size):
    """Every transcript takes two calls, at a dollar each."""
    (site.folder / "rubric.yaml").write_text(RUBRIC)
    rows = ({"id": n, "messages": [{"role": "user", "content": f"Number {n}."}]} for n in range(size))
    (site.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    commands = [
        "study create s --rubric rubric.yaml",
        "import transcripts s rows.jsonl",
        f"judge create s j --model m --base-url {url} --max-tokens 100 --input-price 0 --output-price 10000",
    ]
    # One process for all of them, which saves most of the time.
    script = f"from django.core.management import call_command\nfor line in {commands!r}: call_command(*line.split())"
    site.run("shell", "-c", script)


class FaultyJudge:
    """Answers one call in twenty with a 500, and counts each question that it is paid to answer."""

    def __init__(self):
        self.paid, self.held = Counter(), set()
        self.errors, self.allowance, self.hang_next = 0, 0, False
        self._changed, self._draw = threading.Condition(), random.Random(4)

    def __call__(self, request):
        question = request["messages"][-1]["content"]
        with self._changed:
            if self._draw.random() < 0.05:
                self.errors += 1
                return error(500)
            self.paid[question] += 1
            if self.hang_next and self.paid[question] == 1:
                self.hang_next, self.hung = False, question
                self._changed.wait_for(lambda: self.paid[question] > 1, PATIENCE)
                return error(504)
            self._changed.notify_all()
            self.held.add(question)
            self._changed.wait_for(lambda: self.allowance > 0, PATIENCE)
            self.allowance -= 1
            self.held.discard(question)
        return with_usage(schema_filler(request, -1), 10, 100)

    def allow(self, replies):
        with self._changed:
            self.allowance += replies
            self._changed.notify_all()

    @contextmanager
    def frozen(self, slots):
        """Waits until every slot holds a call, and yields their questions. Afterwards those are answered."""
        until(lambda: self.allowance == 0 and len(self.held) == slots)
        yield set(self.held)
        self.allow(slots)

    def repeated(self):
        return {question for question, times in self.paid.items() if times > 1}
