"""One configuration through simulation and judging, for a caller that may send the same request again."""

from dataclasses import dataclass

from django.db.models import Count, Q
from django.forms import model_to_dict

from judges.models import Judge
from judges.verdicts import coverage_of
from runs.engine.ledger import Progress
from runs.models import Run
from runs.status import status_of
from simulation import pipeline
from simulation.conversations.grid import Grid
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import simulation_locked, simulation_runs, targets_of
from simulation.conversations.targets import enter_grid
from simulation.models import Target
from studies.accounts.models import User
from studies.errors import Refusal
from studies.models import Study


@dataclass(frozen=True)
class CandidateStatus:
    state: str
    stage: str
    notice: str
    judge: Judge | None
    conversations: Progress
    verdicts: Progress
    budget: float | None
    spent: float


def enter_candidate(study: Study, grid: Grid) -> tuple[Target, bool]:
    """A grid of one configuration, and whether it is new. One that the study has is never moved or changed."""
    with simulation_locked(study):
        earlier = {target.pk: model_to_dict(target) for target in targets_of(study)}
        [target] = enter_grid(study, grid, [])
        now = model_to_dict(target)
        before = earlier.get(target.pk, now)
        # More repeats only add to it.
        before["repeats"] = max(before["repeats"], target.repeats)
        if changed := [name for name, value in before.items() if now[name] != value]:
            raise Refusal(
                f"The study already has {target.configuration.name}, with another {', '.join(changed)}. "
                "Give this one another release."
            )
    return target, target.pk not in earlier


def start_candidate(
    study: Study, target: Target, judge: Judge, actor: User, concurrency: int | None, budget: float
) -> None:
    """Asked again, it leaves running work alone, and takes up what is paused or failed under the one budget."""
    with simulation_locked(study):
        runs = _runs_of(study, target)
        if any(run.state == Run.State.RUNNING for run in runs):
            return
        is_simulated = not target.conversations.filter(transcript=None).exists()
        if is_simulated and not pipeline.estimate_simulation(study, [target], judge).to_judge:
            return
        own = [run for run in runs if run.kind == pipeline.KIND]
        name = target.configuration.name
        if any(SimulationParams.read(run.params).targets != [target.pk] for run in own):
            raise Refusal(f"{name} shares a run with other configurations. Resume it on the Simulation page.")
        if _is_cancelled(runs):
            raise Refusal(
                f"The run of {name} was cancelled. Start it on the Simulation page, or give another release."
            )
        if not is_simulated:
            # Once it has transcripts, whether it is listed is for an admin to change.
            is_new = not target.configuration.own_transcripts().exists()
            pipeline.start(study, [target], judge, actor, concurrency, budget, unlisted=is_new)
            return
        # The judge gets what the simulation left, and not the whole budget over again.
        pipeline.check_judge(study, judge, budget)
        last, params = own[-1], SimulationParams.read(own[-1].params)
        last.budget, last.concurrency = budget, concurrency or last.concurrency
        last.save(update_fields=["budget", "concurrency"])
        params.judge, params.to_be_judged = judge.pk, [target.pk]
        params.save_to(last)
        pipeline.judge_what_was_simulated(last)


def candidate_status(study: Study, target: Target) -> CandidateStatus:
    runs = _runs_of(study, target)
    last = next((run for run in reversed(runs) if run.kind == pipeline.KIND), None)
    params = SimulationParams.read(last.params) if last else SimulationParams(targets=[])
    judge = study.judges.filter(pk=params.judge).first() if params.judge else None
    counts = target.conversations.aggregate(
        done=Count("transcript"),
        failed=Count("pk", filter=Q(transcript=None) & ~Q(failure="")),
        pending=Count("pk", filter=Q(transcript=None, failure="")),
    )
    conversations = Progress(**counts)
    transcripts = pipeline.transcripts_of(study, [target.pk])
    verdicts = coverage_of(judge.version, transcripts) if judge else Progress(0, 0, conversations.done)
    # A run that it shares with other work may go on, or be paused, after its own part is done.
    is_done = verdicts.done == conversations.total
    open_runs = [run for state in (Run.State.RUNNING, Run.State.PAUSED) for run in runs if run.state == state]
    open_run = open_runs[0] if open_runs and not is_done else None
    if open_run:
        state = open_run.state
    elif not runs:
        state = "not_started"
    else:
        state = Run.State.CANCELLED if _is_cancelled(runs) and not is_done else Run.State.FINISHED
    current = open_run or (runs[-1] if runs else None)
    return CandidateStatus(
        state=str(state),
        stage="judging" if current and current.kind != pipeline.KIND else "simulating",
        notice=status_of(open_run).notice if open_run else params.judging_problem,
        judge=judge,
        conversations=conversations,
        verdicts=verdicts,
        budget=last.budget if last else None,
        spent=sum(run.spent for run in runs),
    )


def _runs_of(study: Study, target: Target) -> list[Run]:
    """Each simulation run, followed by the judge's runs that it started."""
    own = simulation_runs(study).filter(pk__in=target.conversations.values("run"))
    return list({each.pk: each for run in own for each in (run, *pipeline.judging_runs(run))}.values())


def _is_cancelled(runs: list[Run]) -> bool:
    return bool(runs) and runs[-1].state == Run.State.CANCELLED
