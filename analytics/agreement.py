"""A study's agreement figures."""

from typing import Any

from analytics.holdout_tests import judged_panel
from analytics.panels import ALL, SPLITS, load_panel
from analytics.stats.agreement import agreement_report
from annotate.models import Round
from judges.models import Judge
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Split, Study


def study_agreement(
    study: Study,
    judge: Judge | None = None,
    split: str | None = None,
    actor: User | None = None,
    pilot: Round | None = None,
) -> dict[str, Any]:
    split = check_split(split or (Split.TUNING.value if judge else ALL))
    if judge and pilot:
        raise InputError("A pilot’s figures are for the clinicians alone, so they take no judge.")
    loaded = (
        judged_panel(study, judge, split, actor, "agreement")
        if judge
        else load_panel(study, split, pilot=pilot)
    )
    about: dict[str, Any] = {"study": study.slug, "synthetic": study.synthetic, "split": split}
    if judge:
        about["cross_validated"] = judge.version.is_cross_validated and split != Split.HOLDOUT
    if pilot:
        about["pilot"] = {"round": pilot.pk, "name": pilot.name}
    return about | agreement_report(loaded.panel)


def check_split(split: str) -> str:
    if split not in SPLITS:
        raise InputError(f"The split is one of {', '.join(SPLITS)}, not {split!r}.")
    return split
