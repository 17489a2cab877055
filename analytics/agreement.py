"""A study's agreement figures."""

from typing import Any

from analytics.holdout_tests import judged_panel
from analytics.judge_figures import JudgeFigures, RatedTranscripts
from analytics.panels import ALL, SPLITS, load_panel
from analytics.stats.agreement import agreement_report
from analytics.stats.score_errors import OVERALL, Part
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
    *,
    part: Part = OVERALL,
    once: bool = False,
) -> dict[str, Any]:
    """`part` is the score that configurations are ordered by. `once` is as for `log_if_on_holdout`."""
    split = check_split(split or (Split.TUNING.value if judge else ALL))
    if judge and pilot:
        raise InputError("A pilot’s figures are for the clinicians alone, so they take no judge.")
    loaded = (
        judged_panel(study, judge, split, actor, "agreement", once=once)
        if judge
        else load_panel(study, split, pilot=pilot)
    )
    about: dict[str, Any] = {"study": study.slug, "synthetic": study.synthetic, "split": split}
    if judge:
        about["cross_validated"] = judge.version.is_cross_validated and split != Split.HOLDOUT
    if pilot:
        about["pilot"] = {"round": pilot.pk, "name": pilot.name}
    report = about | agreement_report(loaded.panel)
    if judge:
        own = JudgeFigures.of(RatedTranscripts(study, split), loaded)
        report["judge"]["length_baseline"] = own.length_baseline()
        report |= {"all_rated": own.all_rated(), "configurations": own.configurations(part)}
    return report


def check_split(split: str) -> str:
    if split not in SPLITS:
        raise InputError(f"The split is one of {', '.join(SPLITS)}, not {split!r}.")
    return split
