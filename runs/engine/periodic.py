"""Periodic work: `run_due()` in the `periodic.py` of any installed app is called about once a minute.

One sweeper makes each call, outside any transaction. The function should decide from the database what is due,
and return soon: anything long belongs in a run.
"""

import logging
from datetime import timedelta
from importlib import import_module

from django.apps import apps
from django.utils import timezone
from django.utils.module_loading import module_has_submodule

from runs.models import PeriodicTask

logger = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=1)
# How long others keep off a task that has begun, in case its sweeper has died.
LONGEST_TASK = timedelta(minutes=15)


def run_due_tasks() -> None:
    for app in apps.get_app_configs():
        if module_has_submodule(app.module, "periodic"):
            run_if_due(f"{app.name}.periodic")


def run_if_due(module: str) -> None:
    now = timezone.now()
    if PeriodicTask.objects.get_or_create(name=module, defaults={"due_at": now})[0].due_at > now:
        return
    if not PeriodicTask.objects.filter(name=module, due_at__lte=now).update(due_at=now + LONGEST_TASK):
        return
    try:
        import_module(module).run_due()
    except Exception:
        logger.exception("%s.run_due failed", module)
    PeriodicTask.objects.filter(name=module).update(due_at=timezone.now() + INTERVAL)
