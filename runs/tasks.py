import logging

from celery import shared_task

from runs.batches.polling import poll_batches
from runs.engine import leases, ledger
from runs.engine.outages import DATABASE_FAULTS, database_task
from runs.engine.worker import Worker, stopping
from runs.jobs import is_local
from runs.local.supervising import supervise
from runs.models import Run
from studies.errors import InputError

logger = logging.getLogger(__name__)


@shared_task(name=Run.CELERY_TASK)
def work(run_id: int) -> None:
    with database_task(__name__, run_id):
        work_on(run_id)


def work_on(run_id: int) -> None:
    """Works on the run until it has nothing more for this worker. An error pauses it, and is not repeated."""
    run = Run.objects.filter(pk=run_id).first()
    if run is None or stopping.is_set():
        return
    try:
        if run.poll_at:
            poll_batches(run_id)
        _work_under_lease(run)
        ledger.finish_if_complete(run_id)
    except DATABASE_FAULTS:
        raise
    except leases.LeaseLost:
        logger.warning("This worker lost its hold on run %s. Its share will be taken up again.", run_id)
    except InputError as error:
        ledger.pause(run, str(error))
    except Exception as error:
        logger.exception("Run %s met an error", run_id)
        ledger.pause(run, ledger.unexpected(error))


def _work_under_lease(run: Run) -> None:
    if is_local(run):
        supervise(run)
    elif lease := leases.take(run.pk):
        with leases.holding(lease):
            Worker(lease).work()
