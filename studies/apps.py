from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed
from django.db.models.signals import post_migrate, pre_migrate

from studies.computed.stamps import stop_watching, watch_tables


class StudiesConfig(AppConfig):
    name = "studies"

    def ready(self) -> None:
        pre_migrate.connect(_before_migrating, sender=self)
        post_migrate.connect(_after_migrating, sender=self)


def _before_migrating(plan: Any = (), **_: Any) -> None:
    # Neither database lets a migration alter all that a trigger names.
    if plan:
        stop_watching()


def _after_migrating(apps: Any = installed, **_: Any) -> None:
    watch_tables(apps)
