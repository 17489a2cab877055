"""Configurations through simulation and then judging, with one estimate and one budget."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet, Sum

from judges.estimates import plan_judging
from judges.jobs import endpoint_of
from judges.launch import launch, require_runnable, to_judge
from judges.models import Judge, Seat
from judges.versions import require_current_rubric
from runs.control import NO_BUDGET
from runs.endpoints import served_model
from runs.estimates import CostEstimate, estimate, no_price
from runs.models import Run, WorkItem
from simulation.conversations.estimates import plan_conversations, typical_shape
from simulation.conversations.launch import launch_conversations, work_for
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import KIND, conversations_of, simulation_locked
from simulation.conversations.protocols import protocol_of
from simulation.conversations.targets import keep_unlisted
from simulation.models import Target
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study
from studies.transcripts.models import Transcript


@dataclass(frozen=True)
class SimulationEstimate:
    conversations: int
    to_judge: int
    elsewhere: int
    estimate: CostEstimate
    # Chatbots behind their own APIs, whose tokens and cost are in neither the estimate nor a budget.
    left_out: tuple[str, ...] = ()

    @property
    def caveat(self) -> str:
        if not self.left_out:
            return ""
        return (
            f"The estimate and any budget leave out what it costs to run {', '.join(self.left_out)}: "
            "a chatbot behind its own API reports no tokens."
        )


def runnable_judges(study: Study) -> QuerySet[Judge]:
    """Those with an endpoint, or whose members all have one, on the study's present rubric."""
    juries = study.judge_versions.filter(seats__isnull=False).exclude(
        pk__in=Seat.objects.filter(member__endpoint=None).values("jury")
    )
    judges = study.judges.filter(
        Q(version__endpoint__isnull=False) | Q(version__in=juries),
        version__rubric_version__hash=study.rubric_version.hash,
    )
    return judges.select_related("version").order_by("pk")


def transcripts_of(study: Study, target_ids: list[int]) -> QuerySet[Transcript]:
    held = conversations_of(study).filter(target__in=target_ids).values("transcript")
    # By their ids alone. Given the study too, SQLite reads all of its transcripts.
    return Transcript.objects.filter(pk__in=held).benchmark()


def estimate_simulation(study: Study, targets: list[Target], judge: Judge | None) -> SimulationEstimate:
    protocol = protocol_of(study)
    if protocol is None or not targets:
        raise InputError("There is no configuration to simulate. Enter a grid first.")
    work, shape = work_for(study, targets), typical_shape(protocol)
    count, unjudged = work.conversations.count(), 0
    plans = plan_conversations(protocol, work.conversations, shape)
    if judge:
        simulated = transcripts_of(study, [e.pk for e in targets])
        unjudged = count + to_judge(judge.version, simulated).count()
        if unjudged:
            plans += [
                plan_judging(
                    version, count + to_judge(version, simulated).count(), shape.characters, 2 * shape.turns
                )
                for version in judge.version.called or [judge.version]
            ]
    left_out = tuple(sorted({plan.model for plan in plans if plan.endpoint.http}))
    return SimulationEstimate(count, unjudged, work.elsewhere, estimate(plans), left_out)


def start(
    study: Study,
    targets: list[Target],
    judge: Judge | None,
    actor: User | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    unlisted: bool = False,
) -> Run | None:
    """The run that has begun: a simulation, or the judge's if only that is left. None if nothing is.

    A configuration that was started `unlisted` stays so when it is resumed, until an admin lists it.
    """
    ids = [target.pk for target in targets]
    with simulation_locked(study):
        if unlisted:
            keep_unlisted(targets)
        if run := launch_conversations(study, targets, actor, concurrency, budget):
            if judge:
                check_judge(study, judge, run.budget)
            params = SimulationParams.read(run.params)
            params.judge = judge.pk if judge else None
            params.to_be_judged = sorted({*ids, *params.to_be_judged})
            params.save_to(run)
            return run
        if judge is None:
            return None
        return launch(study, judge, actor, concurrency, budget=budget, transcripts=transcripts_of(study, ids))


def judge_what_was_simulated(run: Run) -> None:
    """With what is left of the budget. A judge that can no longer run does not undo the simulation."""
    params = SimulationParams.read(run.params)
    judge = Judge.objects.select_related("study").filter(pk=params.judge).first() if params.judge else None
    if judge is None:
        return
    transcripts = transcripts_of(judge.study, params.to_be_judged)
    if not to_judge(judge.version, transcripts).exists():
        return
    params.judging_problem = ""
    try:
        judging = launch(
            judge.study,
            judge,
            run.created_by,
            run.concurrency,
            budget=_budget_left(run),
            transcripts=transcripts,
        )
        if judging:
            params.judging = sorted({judging.pk, *params.judging})
    except InputError as error:
        params.judging_problem = str(error)
    params.save_to(run)


def judging_runs(run: Run) -> QuerySet[Run]:
    ids = SimulationParams.read(run.params).judging if run.kind == KIND else []
    return Run.objects.filter(pk__in=ids).order_by("pk")


def _budget_left(run: Run) -> float | None:
    # A judge's run with work left is taken up again, and its own budget then covers what it has spent.
    left = WorkItem.objects.filter(run__in=judging_runs(run)).exclude(state=WorkItem.State.DONE)
    unfinished = left.exclude(run__state=Run.State.CANCELLED)
    if run.budget is None:
        # Such a run's budget came from this one's, and goes with it. Any other run keeps its own.
        return NO_BUDGET if unfinished.exists() else None
    closed = judging_runs(run).exclude(pk__in=unfinished.values("run"))
    return max(0.0, run.budget - run.spent - closed.aggregate(total=Sum("spent", default=0))["total"])


def check_judge(study: Study, judge: Judge, budget: float | None) -> None:
    """Now, and not after the simulation has been paid for."""
    require_runnable(judge.version)
    if imported := [seat.name for seat in judge.version.seating if seat.member.run_elsewhere]:
        raise InputError(
            f"The member {imported[0]} was run elsewhere, so this jury cannot judge new conversations."
        )
    models = [served_model(endpoint_of(version), version.model) for version in judge.version.called]
    require_current_rubric(study, judge)
    if budget is not None and (unpriced := [model for model in models if not model.is_priced]):
        raise InputError(no_price(unpriced))
