"""OpenTelemetry's GenAI messages, on the spans and log events of OTLP JSON."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from studies.errors import InputError
from studies.files.calls import CALL, Call
from studies.files.cells import cell_text, read_id
from studies.files.json_values import JsonObject
from studies.files.logged_turns import SEVERAL_REPLIES, decoded
from studies.files.notes import add_note
from studies.files.remarks import Unreadable
from studies.files.sources import OtherContent, Source

_SIGNALS = (("resourceSpans", "scopeSpans", "spans"), ("resourceLogs", "scopeLogs", "logRecords"))
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_DETAILS = "gen_ai.client.inference.operation.details"
_INFERENCE = ("chat", "generate_content", "text_completion")
_OLDER = {"gen_ai.user.message", "gen_ai.choice", "gen_ai.prompt", "gen_ai.prompt.0.content"}
_IS_OLDER = (
    f"the messages are not in `{_INPUT}`, but follow an older convention. Record them with "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)
_DEEPEST = 32


def is_export(fields: JsonObject) -> bool:
    return bool(fields.keys() & {"resourceSpans", "resourceLogs", "resourceMetrics"})


def read_export(
    source: Source, objects: Iterable[tuple[str, JsonObject]], notes: list[str]
) -> Iterator[tuple[str, JsonObject]]:
    is_any_genai = False
    for where, request in objects:
        if not is_export(request):
            raise _misshapen(where)
        records = (
            (records == "spans", record)
            for resources, scopes, records in _SIGNALS
            for resource in _objects(request, resources, where)
            for scope in _objects(resource, scopes, where)
            for record in _objects(scope, records, where)
        )
        for number, (is_span, record) in enumerate(records, 1):
            call = _read_call(record, f"{where}, {'span' if is_span else 'event'} {number}", is_span, source)
            is_genai = bool(call.exchange or call.fault or call.expects_messages)
            is_any_genai |= is_genai
            if is_span or is_genai:
                yield call.where, {CALL: call}
    if not is_any_genai:
        raise OtherContent(f"{source.name}: no span or event has `{_INPUT}` or `{_OUTPUT}`.")
    add_note(notes, "Joined OpenTelemetry's GenAI messages by their conversation id, and ignored the rest.")


def _read_call(record: JsonObject, where: str, is_span: bool, source: Source) -> Call:
    attributes = _pairs(record, "attributes", where)
    events = _objects(record, "events", where)
    for event in events:
        if event.get("name") == _DETAILS:
            attributes = _pairs(event, "attributes", where) | attributes

    def text(*names: str) -> str:
        return next(filter(None, (cell_text(attributes.get(name)) for name in names)), "")

    span = cell_text(record.get("spanId"))
    times = (
        cell_text(record.get(key)) for key in ("startTimeUnixNano", "timeUnixNano", "observedTimeUnixNano")
    )
    time = next((time for time in times if time not in ("", "0")), "")
    conversation = text("gen_ai.conversation.id", "session.id")
    call = Call(
        where,
        trace=cell_text(record.get("traceId")) or f"event-{time or where}",
        # An event lies inside its span, so a call that both record is read once.
        id=(span if is_span else time and f"{span} {time}") or where,
        parent=cell_text(record.get("parentSpanId")) if is_span else span,
        conversation=conversation and read_id(conversation, where),
        time=time,
        model=text("gen_ai.response.model", "gen_ai.request.model"),
        provider=text("gen_ai.provider.name", "gen_ai.system"),
        expects_messages=text("gen_ai.operation.name") in _INFERENCE,
    )
    names = {cell_text(name) for name in (record.get("eventName"), *(event.get("name") for event in events))}
    if attributes.keys() & {_INPUT, _OUTPUT}:
        returned = _one_reply(attributes.get(_OUTPUT), call)
        call.read(
            attributes.get(_INPUT), returned, source.mapping, attributes.get("gen_ai.system_instructions")
        )
    elif _OLDER & {*names, *attributes, text("event.name")}:
        call.fault = _IS_OLDER
    return call


def _one_reply(returned: Any, call: Call) -> Any:
    """A model's output messages are alternatives, whereas an agent's follow one another."""
    with suppress(Unreadable):
        if call.expects_messages and isinstance(replies := decoded(returned), list) and len(replies) > 1:
            add_note(call.notes, SEVERAL_REPLIES)
            return replies[:1]
    return returned


def _pairs(holder: JsonObject, key: str, where: str, depth: int = 0) -> JsonObject:
    pairs = _objects(holder, key, where)
    return {cell_text(pair.get("key")): _value(pair.get("value"), where, depth) for pair in pairs}


def _value(typed: Any, where: str, depth: int) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not typed:
        return None
    if not isinstance(typed, dict) or depth > _DEEPEST:
        raise _misshapen(where)
    kind, value = next(iter(typed.items()))
    if kind == "kvlistValue":
        return _pairs(value, "values", where, depth + 1)
    if kind == "arrayValue":
        return [_value(inner, where, depth + 1) for inner in _objects(value, "values", where)]
    return value


def _objects(holder: Any, key: str, where: str) -> list[JsonObject]:
    found = (holder.get(key) or []) if isinstance(holder, dict) else None
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise _misshapen(where)
    return found


def _misshapen(where: str) -> InputError:
    return InputError(f"{where}: this does not have the shape of OTLP JSON.")
