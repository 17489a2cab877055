"""The Celery app. Its messages say which work to take up; the work itself is in the database."""

import os

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calibrant.settings")
# Django's checks import every page, which would double the time that a worker takes to start.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery(
    "calibrant",
    include=["calibrant.operations.tasks", "calibrant.uploads.tasks", "runs.tasks", "simulation.tasks"],
)
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost/",
    broker_transport_options={} if settings.REDIS_URL else {"polling_interval": 0.05},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)
app.set_default()
# With a listener here Celery adds no log handlers of its own, which would print what ours withhold.
signals.setup_logging.connect(lambda **_: None, weak=False)
