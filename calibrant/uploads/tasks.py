from celery import shared_task

from calibrant.uploads.models import Upload
from runs.engine.outages import database_task


@shared_task(name=Upload.CELERY_TASK)
def process_upload(upload_id: int) -> None:
    # Every worker loads this module, and few need the readers.
    from calibrant.uploads.processing import process

    with database_task(__name__, upload_id):
        process(upload_id)
