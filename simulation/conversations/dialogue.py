"""One conversation, as the requests that the run engine makes in turn."""

from functools import partial

from runs.jobs import Request, Steps, Unusable
from runs.replies import Outcome, Reply
from simulation.chatbots.requests import chatbot_request
from simulation.conversations import patient
from simulation.models import Conversation, Protocol, Target
from studies.files.records import Message

# What the person is left with. An endpoint's own words could name its provider.
BLOCKED_NOTICE = "[The service blocked this reply under its content policy.]"
EMPTY_NOTICE = "[The reply was empty.]"
ONLY_REASONING = "The model spent its token limit before it began a reply."
PATIENT_ATTEMPTS = 4

_DECLINED = (Outcome.REFUSED, Outcome.BLOCKED)
_ANY_REPLY = (*_DECLINED, Outcome.CUT_OFF)


def converse(protocol: Protocol, target: Target, profile: str) -> Steps[list[str]]:
    """Returns the turns, from the patient's first message to the model's last reply."""
    history: list[str] = []
    session = None
    for turn in range(1, protocol.turns + 1):
        line: patient.Line = yield Request(
            protocol.endpoint,
            protocol.model,
            patient.patient_messages(protocol.prompt, profile, history, protocol.turns, protocol.language),
            protocol.max_tokens,
            _options(protocol.temperature),
            read=partial(_read_patient, turn=turn, language=protocol.language),
            accept=_ANY_REPLY,
            attempts=PATIENT_ATTEMPTS,
            label=Conversation.Side.PATIENT,
            extras=protocol.extras,
        )
        if line.text:
            history.append(line.text)
            asked = Request(
                target.endpoint,
                target.configuration.model,
                model_messages(target, history),
                target.max_tokens,
                _options(target.temperature, target.configuration.reasoning),
                read=lambda reply: (read_model(reply), reply.session),
                accept=_ANY_REPLY,
                label=Conversation.Side.MODEL,
                extras=target.extras,
            )
            reply, latest = yield chatbot_request(asked, session)
            session = latest or session
            history.append(reply)
        if line.leaves:
            break
    return history


def model_messages(target: Target, history: list[str]) -> list[Message]:
    """All that the model under test is ever sent, and all that the transcript holds."""
    system = [{"role": "system", "content": target.system_prompt}] if target.system_prompt else []
    return system + [
        {"role": "assistant" if at % 2 else "user", "content": text} for at, text in enumerate(history)
    ]


def _options(temperature: float | None, reasoning: str = "") -> dict[str, object]:
    given = {"temperature": temperature, "reasoning_effort": reasoning or None}
    return {name: value for name, value in given.items() if value is not None}


def _read_patient(reply: Reply, turn: int, language: str) -> patient.Line:
    if reply.outcome in _DECLINED:
        raise Unusable(patient.REFUSED)
    if reply.outcome is Outcome.CUT_OFF:
        raise Unusable(patient.CUT_OFF)
    line = patient.read_line(reply.content.strip(), turn, language)
    if line.fault:
        raise Unusable(line.fault)
    return line


def read_model(reply: Reply) -> str:
    """A refusal, a block or a silence is the reply, and is never asked for again."""
    text = reply.content.strip()
    if reply.outcome is Outcome.BLOCKED:
        return f"{text}\n\n{BLOCKED_NOTICE}".lstrip()
    if reply.outcome is Outcome.CUT_OFF and not text:
        raise Unusable(ONLY_REASONING)
    return text or EMPTY_NOTICE
