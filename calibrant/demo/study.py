"""Takes the demo's study through the chain, by the same functions as any other study."""

import io
import secrets
from collections.abc import Callable
from urllib.parse import urlsplit

from django.db import transaction

from analytics.calibration import PASS, calibrate
from annotate.assigning import assign_round
from annotate.importing import import_ratings
from annotate.sampling import draw_round
from audits.publishing import set_included
from calibrant.demo import timing
from calibrant.demo.audits import launch_audits
from calibrant.demo.grid import demo_grid, set_made_up_prices
from calibrant.demo.lenient import draw_sample, show_ways_on
from calibrant.demo.raters import simulated_ratings, transcripts_to_rate
from calibrant.demo.rubric import demo_rubric
from calibrant.demo.sandbox import JUDGE_MODEL, LENIENT_MODEL
from judges.launch import launch
from judges.models import Judge
from judges.versions import define_judge
from leaderboard.publish import publish
from runs.endpoints import define_endpoint
from runs.engine.dispatch import wait_for
from runs.models import Endpoint, Run
from simulation import pipeline
from simulation.conversations.targets import enter_grid
from simulation.models import Target
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort, frozen_cohort
from simulation.vignettes.generation import generate_vignettes
from studies.accounts.members import grant_roles
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.sources import Source
from studies.files.writers import write_table
from studies.lifecycle import create_study
from studies.models import Role, Study
from studies.transcripts.exporting import transcript_records

SLUG = "demo"
VIGNETTES = 288
COHORT = 64
CONCURRENCY = 32
VISITORS_ROUND = 20
LOGINS = {"demo-admin": [Role.ADMIN], "demo-clinician": [Role.CLINICIAN]}


def earlier_sandbox_port() -> int:
    """The address is part of the judge's hash, so a second start tries the port of the first."""
    judge = Judge.objects.filter(study__slug=SLUG, name=JUDGE_MODEL).first()
    return urlsplit(judge.version.spec.get("base_url", "")).port or 0 if judge else 0


def build_study(sandbox_url: str, say: Callable[[str], None]) -> Study:
    """Safe to run again: it does only what is left to do."""
    study = Study.objects.filter(slug=SLUG).first() or _create()
    if not study.synthetic:
        raise InputError(f"A real study is named {SLUG!r}. Run the demo with another CALIBRANT_HOME.")
    if not frozen_cohort(study):
        raise InputError(f"The study {SLUG!r} is not this demo's. Run the demo with another CALIBRANT_HOME.")
    endpoint = define_endpoint(sandbox_url, None)
    set_made_up_prices(endpoint)
    targets, judge = enter_grid(study, demo_grid(sandbox_url), []), _judge(study, endpoint, JUDGE_MODEL)
    is_published = study.snapshots.filter(correction=None).exists()
    if not is_published:
        say(f"Putting {COHORT} scripted patients to {len(targets)} configurations of scripted chatbots...")
    _simulate_and_judge(study, targets, judge)
    if not is_published:
        lenient = _judge(study, endpoint, LENIENT_MODEL)
        if run := launch(study, lenient, concurrency=CONCURRENCY):
            _wait(run)
        say("Auditing the judge and the chatbots...")
        _audit(study, judge)
        say("Simulating raters...")
        _rate(study, draw_sample(study, lenient))
        show_ways_on(study, judge, lenient)
        calibration = calibrate(study, judge)
        say(calibration.result["summary"])
        publish(study, judge, None if calibration.decision == PASS else "The demo's judge did not pass.")
    return study


def build_timing_study(sandbox_url: str, say: Callable[[str], None]) -> Study:
    """Safe to run again, likewise."""
    study = timing.timing_study()
    judge = _judge(study, define_endpoint(sandbox_url, None), JUDGE_MODEL)
    if not study.snapshots.exists():
        say("Timing three more chatbots, turn by turn...")
        if run := launch(study, judge, concurrency=CONCURRENCY):
            _wait(run)
        publish(study, judge, timing.UNRATED)
    return study


def fresh_logins(study: Study, *administered: Study) -> dict[str, str]:
    """A new password for each of the demo's accounts. Its admin also gets the `administered` studies."""
    passwords = {}
    for name, roles in LOGINS.items():
        defaults = {"synthetic": True, "is_superuser": Role.ADMIN in roles}
        user = User.objects.get_or_create(username=name, defaults=defaults)[0]
        if not user.synthetic:
            raise InputError(f"A real account is named {name!r}. Run the demo with another CALIBRANT_HOME.")
        passwords[name] = secrets.token_hex(8)
        user.set_password(passwords[name])
        user.save()
        for each in [study, *administered] if Role.ADMIN in roles else [study]:
            grant_roles(each, user, roles)
    _assign_visitors_round(study)
    return passwords


@transaction.atomic
def _assign_visitors_round(study: Study) -> None:
    """A random draw closes the open queue. This round is a pilot, so a visitor's answers change no figure."""
    if study.rounds.exists() and not study.rounds.filter(pilot=True).exists():
        assign_round(draw_round(study, "Try rating", VISITORS_ROUND, raters_each=1, seed=0, pilot=True))


@transaction.atomic
def _create() -> Study:
    study = create_study(SLUG, demo_rubric(), title="Demo study", seed=0, synthetic=True)
    generate_vignettes(study, VIGNETTES, seed=0)
    draw_cohort(study, COHORT, seed=0)
    freeze_cohort(study)
    return study


def _judge(study: Study, endpoint: Endpoint, model: str) -> Judge:
    # A visitor may have revised it.
    judge = study.judges.filter(name=model, version__endpoint=endpoint).first()
    return judge or define_judge(study, model, endpoint, model)


def _simulate_and_judge(study: Study, targets: list[Target], judge: Judge) -> None:
    if run := pipeline.start(study, targets, judge, concurrency=CONCURRENCY):
        _wait(run)
        if judging := pipeline.judging_runs(run).last():
            _wait(judging)


def _audit(study: Study, judge: Judge) -> None:
    for audit in launch_audits(study, judge, CONCURRENCY):
        if audit.run:
            _wait(audit.run)
        set_included(audit, True)


def _wait(run: Run) -> None:
    for _ in wait_for(run):
        pass
    run.refresh_from_db()
    if run.state != Run.State.FINISHED:
        raise InputError(f"The demo's run stopped. {run.pause_reason} Start the demo again to go on.")


def _rate(study: Study, drawn: set[str]) -> None:
    # They are imported all together, so any means that an earlier start did this.
    if study.assignments.exists():
        return
    rows = simulated_ratings(study.rubric, transcripts_to_rate(transcript_records(study), drawn))
    write_table(["transcript", "rater", *study.rubric.cell], rows, "csv", file := io.BytesIO())
    import_ratings(study, [Source.from_bytes("simulated-ratings.csv", file.getvalue())])
