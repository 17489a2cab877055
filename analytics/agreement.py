"""A study's agreement figures."""

import json
from typing import Any

from analytics.compressed import compress
from analytics.holdout_tests import holdout_inputs, judged_panel, log_test
from analytics.judge_figures import JudgeFigures, RatedTranscripts
from analytics.panels import ALL, SPLITS, StudyPanel, load_panel
from analytics.stats.agreement import agreement_report
from analytics.stats.score_errors import OVERALL, Part
from annotate.models import Round
from judges.models import Judge
from judges.versions import require_current_rubric
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.models import Split, Study

_ROUTE = "agreement"


def study_agreement(
    study: Study,
    judge: Judge | None = None,
    split: str | None = None,
    actor: User | None = None,
    pilot: Round | None = None,
    *,
    part: Part = OVERALL,
    once: bool = False,
    pairs: bool = True,
) -> dict[str, Any]:
    """`part` is the score that configurations are ordered by. `once` is as for `log_if_on_holdout`."""
    split = _split_for(judge, split, pilot)
    loaded = (
        judged_panel(study, judge, split, actor, _ROUTE, once=once)
        if judge
        else load_panel(study, split, pilot=pilot)
    )
    return _report(study, judge, split, pilot, loaded, part, pairs)


def agreement_document(
    study: Study, judge: Judge | None, split: str | None, actor: User, pilot: Round | None, *, pairs: bool
) -> bytes:
    """`study_agreement` as compressed JSON. Figures that were logged before are not logged again."""
    document, inputs = _document(study, judge, _split_for(judge, split, pilot), pilot, pairs)
    if judge:
        log_test(study, judge, inputs, actor, _ROUTE, once=True)
    return document


@computed_once
def _document(
    study: Study, judge: Judge | None, split: str, pilot: Round | None, pairs: bool
) -> tuple[bytes, str | None]:
    """With its holdout inputs, so that the test which is logged is of these very figures."""
    if judge:
        require_current_rubric(study, judge)
    loaded = load_panel(study, split, judge.version if judge else None, pilot=pilot)
    document = compress(json.dumps(_report(study, judge, split, pilot, loaded, OVERALL, pairs)).encode())
    return document, holdout_inputs(study, judge, loaded, _ROUTE) if judge else None


def _split_for(judge: Judge | None, split: str | None, pilot: Round | None) -> str:
    split = check_split(split or (Split.TUNING.value if judge else ALL))
    if judge and pilot:
        raise InputError("A pilot’s figures are for the clinicians alone, so they take no judge.")
    return split


def _report(
    study: Study,
    judge: Judge | None,
    split: str,
    pilot: Round | None,
    loaded: StudyPanel,
    part: Part,
    pairs: bool,
) -> dict[str, Any]:
    about: dict[str, Any] = {"study": study.slug, "synthetic": study.synthetic, "split": split}
    if judge:
        about["cross_validated"] = judge.version.is_cross_validated and split != Split.HOLDOUT
    if pilot:
        about["pilot"] = {"round": pilot.pk, "name": pilot.name}
    report = about | agreement_report(loaded.panel, pairs=pairs)
    if judge:
        own = JudgeFigures.of(RatedTranscripts(study, split), loaded)
        report["judge"]["length_baseline"] = own.length_baseline()
        report |= {"all_rated": own.all_rated(), "configurations": own.configurations(part)}
    return report


def check_split(split: str) -> str:
    if split not in SPLITS:
        raise InputError(f"The split is one of {', '.join(SPLITS)}, not {split!r}.")
    return split
