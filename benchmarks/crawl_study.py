"""Adds to the large study whatever else a page can show. Django must be set up before this is imported.

Per-turn results and the simulation's pages get a second study of the same size, on `trajectory`.
"""

import json
import threading
from contextlib import contextmanager
from itertools import cycle, islice
from unittest.mock import patch

import numpy as np
from django.db import transaction
from django.db.models import F

from analytics import drift
from analytics.calibration import calibrate
from analytics.correction.drawing import draw_random_sample, still_to_rate
from analytics.correction.plan import PlanOptions
from analytics.explorer.selection import Selection
from analytics.guidance.proposals import start_tuning
from analytics.guidance.stages import advance
from analytics.judge_tests.launching import plan_for_judge, start_test
from analytics.reviews.sending import ReviewOptions, send
from annotate.assigning import assign_round
from annotate.blind_views import change_names
from annotate.importing import store_sheet
from annotate.models import Rating
from annotate.practice import import_references
from annotate.revisions import given_answers
from annotate.sampling import draw_round
from audits.launching import launch_audit
from audits.preference.plans import plan_preference
from audits.targets import judge_target
from benchmarks.board_study import JUDGE, rate
from benchmarks.large_study import (
    CONFIGURATIONS,
    ENDPOINT,
    OPENING,
    OTHER_JUDGE,
    add_judge,
    calibrate_and_publish,
    conversations,
)
from benchmarks.locks import RATERS, RATERS_EACH
from calibrant.uploads.export_contents import Choices
from calibrant.uploads.importing import ImportOptions
from calibrant.uploads.lifecycle import receive
from calibrant.uploads.tasks import make_export, process_upload
from calibrant.uploads.waiting_exports import request_export
from judges.launch import launch
from judges.verdicts import packed_verdicts
from leaderboard.partners import make_private
from leaderboard.publish import publish
from leaderboard.statements import add_note, declare
from runs.endpoints import describe_model
from runs.models import Call, Endpoint, Run, WorkItem
from runs.tasks import work_on
from simulation import pipeline
from simulation.conversations.grid import parse_grid
from simulation.conversations.pending import conversations_of
from simulation.conversations.targets import enter_grid
from simulation.models import Conversation, VignetteExposure
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort
from simulation.vignettes.generation import generate_vignettes
from studies.accounts.invitations import invite
from studies.accounts.members import grant_roles
from studies.accounts.models import User
from studies.activity.models import Action, Entry
from studies.bulk import insert_like
from studies.files.records import TranscriptRecord
from studies.files.sources import Source
from studies.importing import ImportResult
from studies.lifecycle import create_study
from studies.models import Role
from studies.rubrics.codes import unpack
from studies.rubrics.library import read_rubric_source
from studies.transcripts import name_search
from studies.transcripts.answer_files import read_sheets
from studies.transcripts.importing import store_transcripts
from studies.transcripts.models import NameCount, NameSearch, Purpose
from tests.support.endpoint import ScriptedEndpoint, completion, schema_filler

SIMULATED, BUSY_JUDGE = "simulated", "busy-judge"
TURNS, ENTRIES_A_TRANSCRIPT = 5, 4
HIDDEN_NAME = "Money"
REASON = "The study is synthetic."


def add_rounds(study, judge, admin):
    """The panel's ratings become a finished round. Another is assigned, and not yet begun."""
    rated = study.rounds.create(name="First round", seed=0, raters_each=RATERS_EACH)
    rated.transcripts.set(study.assignments.values_list("transcript", flat=True))
    rated.adopt_loose_assignments()
    assign_round(rated)
    assign_round(draw_round(study, "Second round", 300, raters_each=RATERS_EACH, seed=0))
    for _ in range(10):
        invite(study, [Role.CLINICIAN])


def add_practice(study, judge, admin):
    """Ten transcripts with reference answers, which every rater has rated."""
    said, keys = conversations(np.random.default_rng(0)), [f"practice-{number}" for number in range(10)]
    store_transcripts(study, [TranscriptRecord(key, said()) for key in keys], purpose=Purpose.PRACTICE)
    given = Rating.objects.filter(assignment__study=study).order_by("pk")
    sheets = [given_answers(rating) for rating in given[: len(keys)]]
    rows = "\n".join(json.dumps({"transcript": key} | sheet) for key, sheet in zip(keys, sheets, strict=True))
    import_references(study, [Source.from_bytes("references.jsonl", rows.encode())])
    raters = list(User.objects.filter(username__startswith="rater-"))
    with transaction.atomic():
        for sheet in read_sheets(study, [Source.from_bytes("r.jsonl", rows.encode())], [], needs_rater=False):
            for rater in raters:
                store_sheet(study, sheet, rater, False, ImportResult())


def add_reviews(study, judge, admin):
    for critical in ("yes", "no"):
        selection = Selection(scorer=str(judge.version_id), critical=critical)
        send(study, selection, ReviewOptions(sender=admin), limit=200)


def add_corrected_snapshot(study, judge, admin):
    """Of the ten best configurations. A larger sample is then drawn, and is still to be rated."""
    draw_random_sample(study, judge, PlanOptions(size=30, top=10))
    wanted = [row["transcript"] for row in still_to_rate(study)]
    drawn = study.transcripts.filter(key__in=wanted)
    packed = packed_verdicts(judge.version, drawn)
    waiting = study.assignments.filter(transcript__in=drawn, ratings=None)
    seats = [
        (key, rater, np.array(unpack(packed[pk])))
        for pk, key, rater in waiting.values_list("transcript", "transcript__key", "rater__username")
    ]
    rate(study, np.random.default_rng(0), seats)
    publish(study, judge, REASON, corrected=True)
    draw_random_sample(study, judge, PlanOptions(size=40, top=10))


def _respond(request):
    status, body = schema_filler(request, -1) if "response_format" in request else completion(OPENING)
    return status, body | {"model": request["model"]}


@contextmanager
def answering():
    """The judges' endpoint is one on this machine until the block ends."""
    with ScriptedEndpoint() as server:
        server.respond = _respond
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Endpoint.objects.filter(base_url=ENDPOINT).update(base_url=server.url)
        try:
            yield
        finally:
            Endpoint.objects.filter(base_url=server.url).update(base_url=ENDPOINT)
            server.shutdown()


def add_short_runs(study, judge, admin):
    """A judge's test, a check for drift, tuning as far as its review, and an audit. These are really run."""
    with answering():
        judge = study.judges.get(pk=judge.pk)
        work_on(start_test(study, *plan_for_judge(judge)).pk)
        drift.start_check(judge, admin)
        for run in study.runs.filter(state=Run.State.RUNNING):
            work_on(run.pk)
        proposal = start_tuning(judge, admin, send_notes=True, review=True)
        work_on(proposal.run_id)
        proposal.refresh_from_db()
        advance(proposal)
        work_on(launch_audit(plan_preference(judge_target(judge)), study).run_id)


def add_repeats(study, judge, admin):
    """Enough to fill a list of runs."""
    with answering():
        judge = study.judges.get(pk=judge.pk)
        for pk in list(study.transcripts.benchmark().values_list("pk", flat=True)[:20]):
            work_on(launch(study, judge, transcripts=study.transcripts.filter(pk=pk), repeat=True).pk)


def add_live_run(study, judge, admin):
    """Half done, with no worker, so that its page has something to poll."""
    rows = list(packed_verdicts(study.judges.get(name=OTHER_JUDGE).version).items())
    codes = np.array([unpack(packed) for _, packed in sorted(rows)[: len(rows) // 2]], np.int8)
    busy = add_judge(study, BUSY_JUDGE, codes)
    Run.objects.filter(judging__version=busy.version).update(state=Run.State.PAUSED, finished_at=None)
    launch(study, busy, admin)


def add_files(study, judge, admin):
    """An upload and an export that are ready, and one of each that waits for a worker."""
    said = conversations(np.random.default_rng(0))
    rows = "\n".join(json.dumps({"id": f"new-{n}", "model": "new", "messages": said()}) for n in range(1000))
    uploads = [
        receive(study, [Source.from_bytes(name, rows.encode())], ImportOptions("transcripts"))
        for name in ("checked.jsonl", "waiting.jsonl")
    ]
    process_upload(uploads[0].pk)
    make_export(request_export(study, Choices("verdicts", "csv", JUDGE, wide=True), admin).pk)
    request_export(study, Choices("ratings", "csv"), admin)


def add_log(study, judge, admin):
    transcripts = list(study.transcripts.values_list("pk", flat=True))
    people = list(User.objects.values_list("pk", flat=True)[: RATERS + 1])
    rows = islice(zip(cycle(people), cycle(transcripts)), ENTRIES_A_TRANSCRIPT * len(transcripts))
    with transaction.atomic():
        blank = Entry(study=study, action=Action.VIEWED, what="a transcript")
        insert_like(blank, ["actor_id", "transcript_id"], rows)


def add_hidden_name(study, judge, admin):
    """One that every transcript has. Until they are all counted, the page reads more for 2 s at each request."""
    # Only a rating that was made in the browser can have seen the view before.
    Rating.objects.filter(assignment__study=study).update(source=Rating.Source.BROWSER)
    change_names(study, [(HIDDEN_NAME, "everywhere")])
    count_hidden_name(study)


@transaction.atomic
def count_hidden_name(study):
    """The first batch is searched, and the rest get its counts: searching them all takes 4 ms for each."""
    name_search.search(study, seconds=0)
    progress = NameSearch.objects.filter(study=study)
    left = list(study.transcripts.filter(pk__gt=progress.get().last_transcript).values_list("pk", flat=True))
    times = list(study.name_counts.filter(name=HIDDEN_NAME).values_list("hidden", flat=True)[:500])
    blank = NameCount(study=study, name=HIDDEN_NAME, shown=0)
    insert_like(blank, ["transcript_id", "hidden"], zip(left, cycle(times)))
    progress.update(last_transcript=study.transcripts.latest("pk").pk)


def add_snapshots(study, judge, admin):
    partner = User.objects.create(username="partner", synthetic=True)
    grant_roles(study, partner, [Role.PARTNER])
    make_private(study.configurations.latest("pk"), partner)
    declare(study, funding="None.", conflicts="None.")
    # It rates by another draw, so it fails, and has next steps.
    calibrate(study, study.judges.get(name=OTHER_JUDGE))
    calibrate_and_publish(study, judge, partner)
    add_note(calibrate_and_publish(study, judge), "A synthetic note.")


def add_simulated_study(large, judge, admin):
    """Every configuration but the last has held its conversations, and those have been judged."""
    size = large.transcripts.benchmark().count() // CONFIGURATIONS
    study = create_study(SIMULATED, read_rubric_source("trajectory"), seed=0, synthetic=True)
    generate_vignettes(study, 2 * size, seed=0)
    draw_cohort(study, size, seed=0)
    freeze_cohort(study)
    served = {"base_url": ENDPOINT, "input_price": 1, "output_price": 4}
    grid = {
        "patient": {"model": "synthetic-patient", "turns": TURNS} | served,
        "models": [{"model": f"synthetic-{number}"} | served for number in range(CONFIGURATIONS)],
    }
    targets = enter_grid(study, parse_grid(json.dumps(grid)), [])
    run = pipeline.start(study, targets, None, admin)
    roles = ["user", "assistant"] * TURNS
    count = _hold(study, run, conversations_of(study).exclude(target=targets[-1]), roles)
    random, rubric = np.random.default_rng(0), study.rubric.for_turns(roles)
    options = [len(cell.scale.options) for cell in rubric.cells]
    sheets = np.array([rubric.resolve(random.integers(options).tolist()) for _ in range(500)], np.int8)
    judge = add_judge(study, JUDGE, sheets[random.integers(len(sheets), size=count)], rubric)
    describe_model(judge.version.endpoint, judge.version.model, input_price=1, output_price=4)


@transaction.atomic
def _hold(study, run, planned, roles):
    """Stores what the run would have, for these conversations. Returns how many there are."""
    names = [f"target__configuration__{name}" for name in ("model", "provider", "prompt", "reasoning")]
    rows = list(planned.order_by("pk").values_list("pk", "member__vignette", "member__vignette__key", *names))
    messages = [{"role": role, "content": OPENING * 8} for role in roles]
    store_transcripts(
        study,
        (
            TranscriptRecord(
                f"c{pk}", messages, model, vignette=key, provider=provider, prompt=prompt, reasoning=reasoning
            )
            for pk, _, key, model, provider, prompt, reasoning in rows
        ),
    )
    # Both are numbered in the order in which they were made.
    planned.update(transcript=F("pk") + study.transcripts.get(key=f"c{rows[0][0]}").pk - rows[0][0])
    assert study.transcripts.get(key=f"c{rows[-1][0]}").conversation.pk == rows[-1][0]
    held = run.items.filter(subject_id__in=planned.values("pk"))
    held.update(state=WorkItem.State.DONE)
    usage = {"prompt_tokens": 800, "completion_tokens": 100, "cost": 0.001, "seconds": 2}
    insert_like(
        Call(accepted=True, is_split=True, content=OPENING * 8, **usage),
        ["item_id", "step", "label"],
        (
            (item, step, side)
            for item in list(held.values_list("pk", flat=True))
            for step, side in enumerate(Conversation.Side.values * TURNS)
        ),
    )
    insert_like(
        VignetteExposure(base_url=ENDPOINT, role=VignetteExposure.Role.MODEL),
        ["vignette_id", "model"],
        ((vignette, model) for _, vignette, _, model, *_ in rows),
    )
    return len(rows)


STEPS = [
    add_rounds,
    add_practice,
    add_corrected_snapshot,
    add_reviews,
    add_short_runs,
    add_repeats,
    add_hidden_name,
    add_snapshots,
    add_live_run,
    add_files,
    add_log,
    add_simulated_study,
]


def furnish(study, steps=STEPS):
    judge, admin = study.judges.get(name=JUDGE), User.objects.get(username="admin")
    # No worker may take up what is left unfinished here.
    with patch("runs.engine.dispatch.send"):
        for step in steps:
            print(f"Building: {step.__name__.removeprefix('add_').replace('_', ' ')}", flush=True)
            step(study, judge, admin)
