from celery import shared_task

from runs.engine.outages import database_task
from simulation.models import RealismTask


@shared_task(name=RealismTask.CELERY_TASK)
def check_realism(task_id: int, key: str | None = None) -> None:
    """The sweeper has no key, so its message only ends a check that was abandoned."""
    # Every worker loads this module, and few need NumPy or the readers.
    from simulation.realism.checks import carry_out

    with database_task(__name__, task_id):
        carry_out(task_id, key)
