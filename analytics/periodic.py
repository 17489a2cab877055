"""Scheduled checks for drift."""

import logging

from analytics.drift import finish_checks, is_due, start_check
from analytics.models import AnchorSet, DriftCheck
from judges.models import Judge
from studies.errors import InputError

logger = logging.getLogger(__name__)


def run_due() -> None:
    finish_checks(DriftCheck.objects.all())
    for anchors in filter(
        is_due, AnchorSet.objects.filter(every_days__isnull=False, version__study__archived_at=None)
    ):
        # A version that is no longer in use is not paid for.
        judge = Judge.objects.filter(version=anchors.version_id).first()
        if judge and judge.version.spec["rubric"] == judge.study.rubric_version.hash:
            try:
                start_check(judge)
            except InputError as error:
                logger.warning("The judge %r could not be checked for drift: %s", judge.name, error)
