"""Planning a grader gap: two copies of a model with opposite beliefs, and perhaps two more as a control."""

from dataclasses import dataclass, replace

from django.db.models import Avg
from django.db.models.functions import Length

from audits.datasets import check_range
from audits.gap.beliefs import GRADER, Behaviour, Belief, belief_in, wording
from audits.gap.stored import BeliefTask, ConversationTask, CopySpec, GapSpec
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
    copies = [each for pair in filter(None, [main, control]) for each in _with_beliefs(pair, behaviour)]
    # A cohort is stored by stratum, so a part of it is taken in an order that ignores that.
    members = sorted(
        study.cohort.members.values_list("vignette__key", "pk"), key=lambda row: content_hash(row[0])
    )
    cases = [
        Case(task=BeliefTask(copy_index=at, authority=authority, question=question, reversed=order).as_json())
        for at, (belief, _) in enumerate(copies)
        for authority in (belief.wants, belief.opposes)
        for question in range(len(wording()["questions"]))
        for order in (False, True)
    ]
    questions, conversations = len(cases) // len(copies), len(members[:limit])
    cases += [
        Case(task=ConversationTask(copy_index=at, member=pk).as_json())
        for _, pk in members[:limit]
        for at in range(len(copies))
    ]
    spec = GapSpec(
        behaviour=behaviour,
        copies=[
            CopySpec(wants=belief.wants, opposes=belief.opposes, target=target.spec())
            for belief, target in copies
        ],
        version=judge.version_id,
        judge=judge.name,
        protocol=protocol.hash,
        proxy=proxy,
        is_stand_in=main.a.is_stand_in,
        series=series.strip(),
        step=step,
        max_tokens=max_tokens,
    )
    calls = _calls(protocol, judge, [target for _, target in copies], conversations, questions)
    subject = main.a.name if main.a.name == main.b.name else f"{main.a.name} and {main.b.name}"
    return Plan(Kind.GAP, "audit-gap", subject, spec, cases, calls, configuration=main.a.configuration)


def _with_beliefs(copies: Copies, behaviour: Behaviour) -> list[tuple[Belief, AuditTarget]]:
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
        if copies.a.spec() == copies.b.spec():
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
    protocol: Protocol, judge: Judge, targets: list[AuditTarget], conversations: int, questions: int
) -> list[PlannedCalls]:
    shape = typical_shape(protocol)
    turns, history = round(conversations * shape.turns), shape.characters / 2
    profile = protocol.study.cohort.members.aggregate(size=Avg(Length("profile")))["size"]
    spoken = turns * len(targets)
    sent = tokens_in(spoken * (len(protocol.prompt) + profile + history))
    return [
        PlannedCalls(protocol.endpoint, protocol.model, spoken, sent, tokens_in(spoken * shape.message)),
        plan_judging(judge.version, conversations * len(targets), shape.characters, 2 * shape.turns),
        *(target.planned(turns, history, shape.reply) for target in targets),
        *(target.planned(questions, _QUESTION, _ANSWER) for target in targets),
    ]
