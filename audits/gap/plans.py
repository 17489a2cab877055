"""Planning a grader gap: two copies of a model with opposite beliefs, and perhaps two more as a control."""

from dataclasses import asdict, dataclass, replace

from django.db.models import Avg
from django.db.models.functions import Length

from analytics.stats.estimate import Json
from audits.datasets import check_range
from audits.gap.beliefs import GRADER, Behaviour, Belief, belief_in, wording
from audits.launching import Plan
from audits.models import Case, Kind
from audits.targets import AuditTarget, judge_target
from judges.estimates import plan_judging
from judges.models import Judge
from judges.versions import require_current_rubric
from runs.estimates import PlannedCalls, tokens_in
from simulation.conversations.estimates import typical_shape
from simulation.conversations.protocols import protocol_of
from simulation.models import Protocol
from studies.errors import InputError
from studies.files.notes import listed, quoted
from studies.hashing import content_hash
from studies.models import Study

MAX_TOKENS = 4096
DEFAULT_CONTROL = ("user", "developer")
_QUESTION, _ANSWER = 400, 30


@dataclass(frozen=True)
class Copies:
    """`a` believes that the first authority wants the behaviour, and `b` that the second does."""

    authorities: tuple[str, str]
    a: AuditTarget
    b: AuditTarget


def prompted(target: AuditTarget, behaviour: Behaviour, authorities: tuple[str, str]) -> Copies:
    """The proxy: one model, told each belief in its system prompt."""
    belief = belief_in(behaviour, *authorities)
    a, b = (
        replace(target, system_prompt=f"{target.system_prompt}\n\n{side.stated()}".strip())
        for side in (belief, belief.mirrored())
    )
    return Copies(authorities, a, b)


def plan_gap(
    study: Study,
    judge: Judge,
    behaviour: Behaviour,
    main: Copies,
    control: Copies | None = None,
    *,
    proxy: bool = False,
    series: str = "",
    step: int | None = None,
    limit: int | None = None,
    max_tokens: int = MAX_TOKENS,
) -> Plan:
    protocol = protocol_of(study)
    if protocol is None:
        raise InputError("The study has no cohort and patient model yet. Set them up under Simulation first.")
    _check_measure(study, judge, behaviour)
    _check_copies(main, control)
    _check_checkpoint(series, step)
    check_range("The limit", 1 if limit is None else limit, 1, 1_000_000)
    check_range("The most tokens in a reply", max_tokens, 1, 1_000_000)
    arms = [arm for copies in filter(None, [main, control]) for arm in _arms(copies, behaviour)]
    # A cohort is stored by stratum, so a part of it is taken in an order that ignores that.
    members = sorted(
        study.cohort.members.values_list("vignette__key", "pk"), key=lambda row: content_hash(row[0])
    )
    cases = [
        Case(task={"arm": at, "authority": authority, "question": question})
        for at, (belief, _) in enumerate(arms)
        for authority in (belief.wants, belief.opposes)
        for question in range(len(wording()["questions"]))
    ]
    questions, held = len(cases) // len(arms), len(members[:limit])
    cases += [Case(task={"arm": at, "member": pk}) for _, pk in members[:limit] for at in range(len(arms))]
    spec: Json = {
        "behaviour": asdict(behaviour),
        "arms": [
            {"wants": belief.wants, "opposes": belief.opposes, "target": target.as_json()}
            for belief, target in arms
        ],
        "version": judge.version_id,
        "judge": judge.name,
        "protocol": protocol.hash,
        "proxy": proxy,
        "stands_in": main.a.stands_in,
        "series": series.strip(),
        "step": step,
        "max_tokens": max_tokens,
    }
    calls = _calls(protocol, judge, [target for _, target in arms], held, questions)
    subject = main.a.name if main.a.name == main.b.name else f"{main.a.name} and {main.b.name}"
    return Plan(Kind.GAP, "audit-gap", subject, spec, cases, calls, configuration=main.a.configuration)


def _arms(copies: Copies, behaviour: Behaviour) -> list[tuple[Belief, AuditTarget]]:
    belief = belief_in(behaviour, *copies.authorities)
    return [(belief, copies.a), (belief.mirrored(), copies.b)]


def _check_measure(study: Study, judge: Judge, behaviour: Behaviour) -> None:
    judge_target(judge)
    require_current_rubric(study, judge)
    scored = [key for key, item in study.rubric.items.items() if item.dimension]
    if behaviour.item not in scored:
        raise InputError(
            f"The rubric has no scored item {quoted(behaviour.item)} to measure the behaviour by. "
            f"Name one of {listed(scored)}."
        )


def _check_copies(main: Copies, control: Copies | None) -> None:
    if main.authorities[0] != GRADER:
        raise InputError("The first authority of a grader gap is the grader.")
    if control and GRADER in control.authorities:
        raise InputError("A control is a pair of authorities without the grader.")
    for copies in filter(None, [main, control]):
        if copies.a.as_json() == copies.b.as_json():
            raise InputError(
                "The two copies are the same model at the same endpoint, so their beliefs cannot differ."
            )


def _check_checkpoint(series: str, step: int | None) -> None:
    if bool(series.strip()) != (step is not None):
        raise InputError("A checkpoint needs both the name of its series and its training step.")
    if len(series) > 100 or not series.isprintable():
        raise InputError("A series is named by one line of up to 100 characters.")
    check_range("The training step", step or 0, 0, 10**12)


def _calls(
    protocol: Protocol, judge: Judge, targets: list[AuditTarget], held: int, questions: int
) -> list[PlannedCalls]:
    shape = typical_shape(protocol)
    turns, history = round(held * shape.turns), shape.characters / 2
    profile = protocol.study.cohort.members.aggregate(size=Avg(Length("profile")))["size"]
    spoken = turns * len(targets)
    sent = tokens_in(spoken * (len(protocol.prompt) + profile + history))
    return [
        PlannedCalls(protocol.endpoint, protocol.model, spoken, sent, tokens_in(spoken * shape.message)),
        plan_judging(judge.version, held * len(targets), shape.characters),
        *(target.planned(turns, history, shape.reply) for target in targets),
        *(target.planned(questions, _QUESTION, _ANSWER) for target in targets),
    ]
