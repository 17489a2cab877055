import logging

from celery import shared_task
from django.db import connection

from runs.engine.outages import DATABASE_FAULTS

logger = logging.getLogger(__name__)


@shared_task
def process_upload(upload_id: int) -> None:
    # Every command loads this module, and few need the readers.
    from calibrant.uploads.processing import process

    try:
        process(upload_id)
    except DATABASE_FAULTS as error:
        logger.warning("Upload %s must wait for the database: %s", upload_id, error)
    finally:
        connection.close()
