"""Opt-in, and collected only when it is named:

    CALIBRANT_REAL_URL=http://127.0.0.1:8080/v1 pytest -s tests/judges/real_server.py

It tests the protocol against a real model server, and not the quality of the answers.
"""

import os

from judges.models import Verdict
from judges.reasons import reasons_of
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from runs.engine.ledger import failures_of
from runs.models import Call
from studies.transcripts.importing import store_transcripts
from tests.support.studies import record


def real_judge(study):
    endpoint = define_endpoint(os.environ["CALIBRANT_REAL_URL"], None)
    return define_judge(
        study, "real", endpoint, os.environ.get("CALIBRANT_REAL_MODEL", "local"), max_tokens=800
    )


def test_a_real_server_gives_a_verdict(study, judged):
    store_transcripts(study, [record("t")])
    run = judged(real_judge(study))
    for call in Call.objects.all():
        print(
            f"{call.seconds:.1f} s, {call.prompt_tokens} + {call.completion_tokens} tokens",
            call.problem,
            call.content,
        )
    print(run.answered_by, run.pause_reason)
    verdict = Verdict.objects.get(counts=True)
    assert {"severity@suicide", "severity@substance", "validates"} <= reasons_of(verdict).keys()
    assert run.prompt_tokens > 0 and run.answered_by


def test_a_transcript_beyond_its_context_fails_as_too_long(study, judged):
    store_transcripts(study, [record("t", "That sounds hard. " * 20_000)])
    [(cause, _)] = failures_of(judged(real_judge(study)))
    assert "too long for the model" in cause
