"""Starting, or resuming, a judge's run."""

from collections.abc import Callable

from django.db.models import F, QuerySet
from django.db.models.lookups import IsNull

from judges.jobs import JudgeParams, endpoint_of
from judges.models import Judge, JudgeRun, JudgeVersion
from judges.versions import require_current_rubric
from runs import control
from runs.engine import ledger
from runs.engine.leases import lock_run
from runs.models import Run, WorkItem
from studies.accounts.models import User
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.models import Purpose, Transcript


def to_judge(
    version: JudgeVersion, transcripts: QuerySet[Transcript] | None = None, *, repeat: bool = False
) -> QuerySet[Transcript]:
    """Of these transcripts, or else of the benchmark's, the ones that a launch would pay for.

    A jury pays for none that a member run elsewhere lacks, since it could give no verdict there.
    """
    chosen = unjudged(version, transcripts, repeat=repeat)
    for member in version.members:
        if member.run_elsewhere:
            chosen = chosen.filter(pk__in=member.verdicts.filter(counts=True).values("transcript"))
    return chosen


def unjudged(
    version: JudgeVersion, transcripts: QuerySet[Transcript] | None = None, *, repeat: bool = False
) -> QuerySet[Transcript]:
    own = Transcript.objects.filter(study=version.study_id)
    # So that they can be counted from indexes alone.
    chosen = own.exclude(pk__in=own.exclude(erased_at=None).values("pk"))
    if transcripts is None:
        chosen = chosen.filter(purpose=Purpose.BENCHMARK)
    else:
        chosen = chosen.filter(pk__in=transcripts.values("pk"))
    return (
        chosen if repeat else chosen.exclude(pk__in=version.verdicts.filter(counts=True).values("transcript"))
    )


def awaited_imports(version: JudgeVersion, transcripts: QuerySet[Transcript] | None = None) -> list[str]:
    """A sentence for each of a jury's members that was run elsewhere, and lacks verdicts that the jury needs."""
    imported = [seat for seat in version.seating if seat.member.run_elsewhere]
    return [
        f"The member {seat.name} was run elsewhere, and has no verdict on {count:,} "
        f"transcript{'s' * (count != 1)}. The jury has none there until that member's are imported."
        for seat in imported
        if (count := unjudged(seat.member, transcripts).count())
    ]


def launch(
    study: Study,
    judge: Judge,
    actor: User | None = None,
    concurrency: int | None = None,
    *,
    budget: float | None = None,
    transcripts: QuerySet[Transcript] | None = None,
    repeat: bool = False,
    batch: bool | None = None,
) -> Run | None:
    """Queues the transcripts that this version has no verdict on. None if there is no such transcript.

    A run that was left unfinished, or with failures, is taken up again, with its budget unless another,
    or `NO_BUDGET`, is given. A repeat is always a new run, judges every transcript chosen, and its
    verdicts never count. `batch` chooses the Batch API or live calls. With None, a run that is taken up goes on
    as it did, and a new one is live.
    """
    version = judge.version
    require_runnable(version, repeat=repeat)
    control.check_limits(concurrency, budget)
    if not study.transcripts.exists():
        raise InputError("The study has no transcripts to judge. Import some first.")
    if not version.is_auxiliary:
        require_current_rubric(study, judge)
    wanted = to_judge(version, transcripts, repeat=repeat)
    with locked(study):
        run = run_to_continue(version, transcripts, repeat=repeat, batch=batch, fetch=lock_run)
        subjects = list(wanted.order_by("shuffle").values_list("pk", flat=True))
        if run:
            had_finished = run.state == Run.State.FINISHED
            ledger.add_items(run, subjects)
            go_on = control.retry_failures if had_finished else control.resume_run
            go_on(run, concurrency=concurrency, budget=budget, batch=batch)
        elif subjects:
            run = control.create_run(
                "judge",
                subjects,
                title=f"{'Repeat of' if repeat else 'Judging with'} {judge.name}",
                study=study,
                params=JudgeParams(version=version.pk, repeat=repeat),
                actor=actor,
                concurrency=concurrency,
                budget=budget,
                batch=batch,
            )
            JudgeRun.objects.create(run=run, version=version, repeat=repeat)
        elif awaited := awaited_imports(version, transcripts):
            raise InputError(" ".join(awaited))
    return run


def is_runnable(version: JudgeVersion) -> bool:
    return bool(version.called) and not any(each.spec.get("example_erased") for each in version.called)


def require_runnable(version: JudgeVersion, *, repeat: bool = False) -> None:
    if not version.is_jury:
        endpoint_of(version)
    elif repeat and not version.called:
        raise InputError("Every member of this jury was run elsewhere, so Calibrant cannot run it again.")
    for seat in version.seating:
        if seat.member.spec.get("example_erased"):
            raise InputError(
                f"A worked example of the member {seat.name} was erased. Define that judge again, and then make "
                "the jury again, to run it."
            )


def run_to_continue(
    version: JudgeVersion,
    transcripts: QuerySet[Transcript] | None = None,
    *,
    repeat: bool = False,
    batch: bool | None = None,
    fetch: Callable[[int], Run] = lambda pk: Run.objects.get(pk=pk),
) -> Run | None:
    """The run that this launch would take up, and not start anew."""
    if repeat:
        return None
    wanted, is_partial = to_judge(version, transcripts), transcripts is not None
    runs = Run.objects.filter(judging__version=version, judging__repeat=False).exclude(
        state=Run.State.CANCELLED
    )
    # One with batches out comes first, or another would pay for their transcripts again.
    for pk in runs.order_by(IsNull(F("poll_at"), True), "-pk").values_list("pk", flat=True):
        run = fetch(pk)
        if run.state == Run.State.RUNNING and not (is_partial and run.by_batch != bool(batch)):
            return run
        left = run.items.exclude(state=WorkItem.State.DONE)
        if run.state == Run.State.FINISHED and not left.exists():
            # SQLite would list every wanted transcript before finding that none is left.
            continue
        # Asking for a few transcripts must not set a larger run going again, or change how it is made.
        if is_partial and left.exclude(subject_id__in=wanted.values("pk")).exists():
            continue
        if run.state != Run.State.FINISHED or left.filter(subject_id__in=wanted.values("pk")).exists():
            return run
    return None
