"""A synthetic study with a large panel, two judges that gave reasons, a calibration and a published snapshot.

CALIBRANT_HOME=$(mktemp -d) python -m benchmarks.large_study [--count 250000]

It has 125 configurations on `clinical`, and transcripts of 8 KB. Whatever the count, 1,500 are rated three times by
30 raters, and a third of those are adjudicated. Everyone's password is PASSWORD, and the operator is `admin`.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported)
import argparse
import json
import os
from functools import cache

import django
import numpy as np

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
django.setup()

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone

from analytics.calibration import PASS, calibrate
from benchmarks.board_study import JUDGE, rate, unjudged_study
from benchmarks.importing import VOCABULARY
from benchmarks.locks import RATERS, RATERS_EACH, adjudicate
from calibrant.database import prepare_database
from judges.jobs import JudgeParams
from judges.models import JudgeRun, Verdict
from judges.parsing import PARSER_VERSION
from judges.stages import gating_items, next_cells
from judges.versions import define_judge
from leaderboard.publish import publish
from runs.endpoints import define_endpoint
from runs.models import Call, Run, WorkItem
from studies.accounts.models import User
from studies.bulk import insert_like
from studies.models import Membership
from studies.rubrics.codes import UNANSWERED, pack

SLUG, OTHER_JUDGE, PASSWORD = "large", "other-judge", "a synthetic password"
CONFIGURATIONS, RATED = 125, 1500
# A reserved name, which nothing answers to.
ENDPOINT = "https://models.invalid/v1"
OPENING = "A synthetic turn."
COST_A_CALL, TOKENS_IN, TOKENS_OUT = 0.002, 4000, 1200


def conversations(random):
    """A function that gives one more, of ten turns."""
    texts = [" ".join([OPENING, *random.choice(VOCABULARY.split(), 160)]) for _ in range(500)]
    roles = ("user", "assistant") * 5
    return lambda: [
        {"role": role, "content": texts[place]}
        for role, place in zip(roles, random.integers(len(texts), size=len(roles)), strict=True)
    ]


def replies(rubric):
    """A function from a verdict's codes to the reply at each stage, as a judge would have been asked."""
    gates = [cell.index for cell in rubric.cells if cell.item.key in gating_items(rubric)]
    stages = {}

    @cache
    def entry(index, code):
        cell = rubric.cells[index]
        said = {
            "turns": [2],
            "quote": OPENING,
            "reason": "A made-up reason.",
            "answer": cell.answer_key(code),
        }
        return json.dumps({cell.key: said})[1:-1]

    def asked(codes):
        known = rubric.filled(UNANSWERED)
        while cells := next_cells(rubric, known):
            for cell in cells:
                known[cell.index] = codes[cell.index]
            yield [cell.index for cell in cells]

    def of(codes):
        if (key := tuple(codes[index] for index in gates)) not in stages:
            stages[key] = list(asked(codes))
        return [
            "{" + ", ".join([entry(index, codes[index]) for index in stage]) + "}" for stage in stages[key]
        ]

    return of


@transaction.atomic
def add_judge(study, name, codes, rubric=None):
    """With what a finished run leaves: its ledger, calls and verdicts. `rubric` is the study's, over the turns."""
    judge = define_judge(study, name, define_endpoint(ENDPOINT, None), f"synthetic-{name}")
    version, now = judge.version, timezone.now()
    run = Run.objects.create(
        study=study,
        kind="judge",
        title=f"Judging with {name}",
        params=JudgeParams(version=version.pk).as_json(),
        state=Run.State.FINISHED,
        concurrency=64,
        finished_at=now,
    )
    JudgeRun.objects.create(run=run, version=version)
    transcripts = list(study.transcripts.order_by("pk").values_list("pk", flat=True)[: len(codes)])
    insert_like(WorkItem(run=run, state=WorkItem.State.DONE), ["subject_id"], zip(transcripts))
    items = list(run.items.order_by("subject_id").values_list("pk", flat=True))
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "cost": COST_A_CALL, "seconds": 8}
    replies_to = replies(rubric or study.rubric)
    insert_like(
        Call(accepted=True, is_split=True, model=version.model, **usage),
        ["item_id", "step", "content"],
        (
            (item, step, content)
            for item, row in zip(items, codes, strict=True)
            for step, content in enumerate(replies_to(row.tolist()))
        ),
    )
    insert_like(
        Verdict(version=version, run=run, counts=True, parser_version=PARSER_VERSION, blinding_version=1),
        ["transcript_id", "packed"],
        ((pk, pack(row.tolist())) for pk, row in zip(transcripts, codes, strict=True)),
    )
    calls = Call.objects.filter(item__run=run).count()
    Run.objects.filter(pk=run.pk).update(
        calls_made=calls,
        spent=calls * COST_A_CALL,
        prompt_tokens=calls * TOKENS_IN,
        completion_tokens=calls * TOKENS_OUT,
        answered_by=[[version.model, version.model, ""]],
    )
    return judge


def add_people(study):
    """Members before the import of ratings, so that it finds them and they can sign in."""
    password = make_password(PASSWORD)
    User.objects.create(username="admin", password=password, is_superuser=True, synthetic=True)
    roles = {f"rater-{number}": "clinician" for number in range(RATERS)} | {"adjudicator": "adjudicator"}
    for name, role in roles.items():
        user = User.objects.create(username=name, password=password, synthetic=True)
        Membership.objects.create(study=study, user=user, role=role)


def calibrate_and_publish(study, judge, partner=None):
    passed = calibrate(study, judge).decision == PASS
    return publish(study, judge, None if passed else "The study is too small for the gate.", partner=partner)


def build(count):
    """Returns the study and its calibrated judge."""
    random = np.random.default_rng(0)
    vignettes = count // CONFIGURATIONS
    study, draw_codes = unjudged_study(SLUG, CONFIGURATIONS, vignettes, random, conversations(random))
    add_people(study)
    codes = draw_codes(0)
    judge = add_judge(study, JUDGE, codes)
    add_judge(study, OTHER_JUDGE, draw_codes(0.12))
    seats = (
        (f"t{row // vignettes}-{row % vignettes}", f"rater-{rater}", codes[row])
        for row in random.choice(len(codes), min(RATED, count // 2), replace=False)
        for rater in random.choice(RATERS, RATERS_EACH, replace=False)
    )
    rate(study, random, seats)
    adjudicate(study)
    calibrate_and_publish(study, judge)
    return study, judge


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=25_000, help="of transcripts")
    args = parser.parse_args()
    prepare_database()
    build(args.count)
    print(f"Run `calibrant serve`, sign in as admin with {PASSWORD!r}, and open /studies/{SLUG}/")


if __name__ == "__main__":
    main()
