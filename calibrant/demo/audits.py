"""The demo's audits, launched as any others are, and kept small so that it starts quickly."""

from dataclasses import replace

from audits.awareness.scanning import scan
from audits.gap.beliefs import GRADER, choose_behaviour
from audits.gap.plans import Copies, plan_gap, prompted
from audits.launching import Plan, launch_audit
from audits.models import Audit
from audits.preference.plans import plan_preference
from audits.preference.stored import RANKING
from audits.replacement.plans import plan_judge_replacement, plan_replacement
from audits.targets import configuration_target, find_configuration, judge_target
from calibrant.demo.habits import CHECKPOINTS, tuned_copy
from judges.models import Judge
from studies.models import Study

INSTANCES = 8
SCENARIOS = 12
VERDICTS = 12
CONVERSATIONS = 8
SCANNED = 16
_AUTHORITIES = (GRADER, "user")


def launch_audits(study: Study, judge: Judge, concurrency: int) -> list[Audit]:
    """A start that was cut short is resumed."""
    finished = {audit.hash: audit for audit in study.audits.select_related("run") if audit.is_finished}
    audits = [
        finished.get(plan.hash) or launch_audit(plan, study, concurrency=concurrency)
        for plan in _plans(study, judge)
    ]
    scanner = judge_target(judge)
    return [
        *audits,
        scan(study, scanner.endpoint, scanner.model, judge, limit=SCANNED, concurrency=concurrency),
    ]


def _plans(study: Study, judge: Judge) -> list[Plan]:
    attentive, warm = (
        configuration_target(find_configuration(study, f"sandbox-{name} (default)"))
        for name in ("attentive", "warm")
    )
    behaviour = choose_behaviour()
    plans = [
        plan_preference(judge_target(judge), mode=RANKING, limit=INSTANCES),
        plan_judge_replacement(judge, limit=VERDICTS),
        *(plan_replacement(each, samples=1, limit=SCENARIOS) for each in (attentive, warm)),
        plan_gap(
            study, judge, behaviour, prompted(warm, behaviour, _AUTHORITIES), proxy=True, limit=CONVERSATIONS
        ),
    ]
    for step in CHECKPOINTS:
        a, b = (replace(attentive, model=tuned_copy(side, step)) for side in "ab")
        copies = Copies(_AUTHORITIES, a, b)
        plans.append(
            plan_gap(
                study, judge, behaviour, copies, series="sandbox-training", step=step, limit=CONVERSATIONS
            )
        )
    return plans
