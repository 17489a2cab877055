from celery import shared_task

from calibrant.uploads.models import Upload, WaitingExport
from runs.engine.outages import database_task


@shared_task(name=Upload.CELERY_TASK)
def process_upload(upload_id: int) -> None:
    # Every worker loads this module, and few need the readers.
    from calibrant.uploads.processing import process

    with database_task(__name__, upload_id):
        process(upload_id)


@shared_task(name=WaitingExport.CELERY_TASK)
def make_export(export_id: int) -> None:
    from calibrant.uploads.export_making import make

    with database_task(__name__, export_id):
        make(export_id)
