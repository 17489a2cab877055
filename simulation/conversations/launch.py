"""What is left to simulate for some configurations, and starting or resuming the run that does it."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from runs import control
from runs.endpoints import served_model
from runs.engine import ledger
from runs.models import Run
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.pending import (
    KIND,
    conversations_of,
    leave_runs,
    losses_on_leaving,
    simulation_locked,
    simulation_runs,
)
from simulation.models import Conversation, Target
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study


@dataclass(frozen=True)
class Work:
    conversations: QuerySet[Conversation]
    # The run to continue, which holds the turns made so far.
    run: Run | None
    # Unfinished conversations of these configurations that are left to another run.
    elsewhere: int

    def losses(self) -> list[str]:
        """What starting would throw away, where conversations must leave an earlier run."""
        return [] if self.run else losses_on_leaving(self.conversations, "these configurations")


def work_for(study: Study, targets: list[Target]) -> Work:
    """An unfinished run comes first, then new conversations, and only then earlier failures."""
    wanted = Conversation.objects.filter(target__in=targets, transcript=None)
    fresh = Q(run=None) | Q(run__state=Run.State.CANCELLED)
    owning_runs = simulation_runs(study).filter(pk__in=wanted.exclude(fresh).values("run")).reverse()
    run = owning_runs.exclude(state=Run.State.FINISHED).first()
    if run is None and not wanted.filter(fresh).exists():
        run = owning_runs.first()
    chosen = wanted.filter(fresh | Q(run=run)) if run else wanted.filter(fresh)
    # Resuming it would pay for configurations that were not asked for, so these begin again in a new run.
    others = conversations_of(study).filter(transcript=None).exclude(target__in=targets)
    if run and run.state != Run.State.RUNNING and others.filter(run=run).exists():
        run = None
    return Work(chosen, run, wanted.count() - chosen.count())


def launch_conversations(
    study: Study,
    targets: list[Target],
    actor: User | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
) -> Run | None:
    """None if every conversation has its transcript."""
    control.check_limits(concurrency, budget)
    with simulation_locked(study):
        work = work_for(study, targets)
        # By vignette, so that a run which stops early has put the same people to every configuration.
        ids = list(work.conversations.order_by("repeat", "member", "target").values_list("pk", flat=True))
        if not ids:
            return None
        called = set(work.conversations.values_list("target", flat=True))
        for target in targets:
            _require_reasoning_level(target)
        if run := work.run:
            params = SimulationParams.read(run.params)
            params.targets = sorted(called | set(params.targets))
            params.save_to(run)
            ledger.add_items(run, ids)
            control.retry_failures(run, concurrency=concurrency, budget=budget)
        else:
            leave_runs(work.conversations)
            run = control.create_run(
                KIND,
                ids,
                title="Simulating conversations",
                study=study,
                params=SimulationParams(targets=sorted(called)),
                actor=actor,
                concurrency=concurrency,
                budget=budget,
            )
        work.conversations.update(run=run, failure="", failed_side="")
    return run


def _require_reasoning_level(target: Target) -> None:
    configuration = target.configuration
    if (
        configuration.reasoning
        and "reasoning_effort" in served_model(target.endpoint, configuration.model).omitted
    ):
        raise InputError(
            f"{configuration.name} cannot be run: its endpoint is set to leave out reasoning_effort, "
            "so the level would have no effect."
        )
