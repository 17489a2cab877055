"""Langfuse and OpenTelemetry, which share the joining of calls into conversations."""

import csv
import io
import json
from pathlib import Path

import pytest

from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from tests.studies.files.samples import jsonl, read_case, said, transcripts, workbook, zipped

# Written by OpenTelemetry's Python SDK: opentelemetry-util-genai 1.3b0 and the OTLP JSON file exporter.
SPANS, LOGS = (
    (Path(__file__).parent / "written" / f"otlp-{name}.jsonl").read_text() for name in ("spans", "logs")
)
ROLES = {"u": "user", "a": "assistant", "s": "system"}


def turns(words):
    return [{"role": ROLES[word[0]], "content": word} for word in words.split()]


def trace(number, given, returned, **more):
    own = {"id": f"t{number}", "timestamp": f"2026-01-02T10:00:{number:02}.000Z", "name": "chat"}
    own |= {"userId": None, "sessionId": "s", "release": "app-3", "tags": [], "bookmarked": False}
    return own | {"input": given, "output": returned} | more


def observation(name, parent, given, returned, **more):
    own = {"id": name, "traceId": "t1", "type": "GENERATION", "startTime": "2026-01-02T10:00:01Z"}
    return own | {"sessionId": "s", "parentObservationId": parent, "input": given, "output": returned} | more


def read(data, name="traces.json"):
    notes = []
    records = transcripts(name, data if isinstance(data, str | bytes) else json.dumps(data), notes)
    words = {key: " ".join(text for _, text in each) for key, each in said(records).items()}
    return words, " ".join(notes), records


def session(calls):
    """Newest first, as Langfuse lists them."""
    pairs = (call.split(">") for call in calls.split(","))
    return [trace(at, turns(given), turns(returned)) for at, (given, returned) in enumerate(pairs)][::-1]


@pytest.mark.parametrize(
    ("calls", "expected", "note"),
    [
        ("s0 u1>a1, s0 u1 a1 u2>a2", "s0 u1 a1 u2 a2", ""),
        ("u1>a1, u2>a2, u3>a3", "u1 a1 u2 a2 u3 a3", ""),
        ("u1>a1, u1 a1 u2>a2, u2 a2 u3>a3, a3 u4>a4", "u1 a1 u2 a2 u3 a3 u4 a4", ""),
        ("u1>a1, u1 a1 u1>a1, u1 a1 u1 a1 u1>a1", "u1 a1 u1 a1 u1 a1", ""),
        ("a0 u1>a1, u2>a2", "a0 u1 a1 u2 a2", ""),
        ("u1>, u1>a1, u2>a2", "u1 a1 u2 a2", ""),
        ("u1>a1, u1 a1 u2>a2, u1 a1 u2>a2b", "u1 a1 u2 a2b", "other replies"),
        ("u1>a1, u1>a1b, u1 a1 u2>a2", "u1 a1 u2 a2", "other replies"),
        ("s0 u1>a1, s0 u1 a1 u2>a2, sguard u1 a1 u2>allowed", "s0 u1 a1 u2 a2", "other replies"),
        ("u1>a1, u1 a1 u2>a2, untitled>atitle", "u1 a1 u2 a2", "longest chain"),
        ("u1+context>a1, u1 a1 u2+context>a2", "u1 a1 u2+context a2", "longest chain"),
        ("u1>a1, u1>a1b", "u1 a1 u1 a1b", "twice in a row"),
        ("u1 a1 u2>a2", "u1 a1 u2 a2", "already holds earlier turns"),
        ("u1>a1, u2>", "u1 a1 u2", "No reply was logged"),
        ("u1>a1, >a2", "u1 a1 a2", "without what it answers"),
        ("u1>a1, >, u3>a3", "u1 a1 u3 a3", "without their messages"),
        ("s0 u1>a1, s1 u2>a2", "s1 u1 a1 u2 a2", "system prompt changed"),
    ],
)
def test_a_session_is_joined_however_much_history_each_call_repeats(calls, expected, note):
    words, notes, _ = read(session(calls))
    assert words == {"s": expected}
    assert note in notes and ("'s'" in notes) == bool(note)


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        ("u1", "a1"),
        ('"u1"', json.dumps(json.dumps({"role": "assistant", "content": "a1"}))),
        ({"args": ["u1"], "kwargs": {}}, {"answer": "a1", "sources": []}),
        ({"args": [], "kwargs": {"query": "u1"}}, {"choices": [{"message": turns("a1")[0]}]}),
        ({"messages": turns("u1"), "tools": []}, [{"type": "text", "text": "a1"}]),
        (None, {"messages": [{"type": "human", "content": "u1"}, {"type": "ai", "content": "a1"}]}),
        (
            [
                *turns("u1"),
                {"role": "assistant", "content": None, "tool_calls": [{}]},
                {"role": "tool", "content": "found"},
                {"role": "user", "content": [{"type": "tool_result", "content": "found"}]},
            ],
            "a1",
        ),
    ],
)
def test_the_ways_in_which_applications_log_a_turn(given, returned):
    assert said(read([trace(1, given, returned)])[2]) == {"s": [("user", "u1"), ("assistant", "a1")]}


def test_text_that_resembles_json_or_a_missing_value_stays_text():
    assert read([trace(1, "None", "[sighs] 42"), trace(2, "1.50", "{a}")])[0] == {
        "s": "None [sighs] 42 1.50 {a}"
    }


def test_every_export_of_langfuse_gives_the_same_transcript():
    traces = session("u1>a1, u1 a1 u2>a2")
    rows = [
        list(traces[0]),
        *([v if isinstance(v, str) else json.dumps(v) for v in t.values()] for t in traces),
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(rows)
    pages = {
        f"{at}.json": json.dumps({"data": [t], "meta": {"totalPages": 2}}) for at, t in enumerate(traces)
    }
    files = {
        "table.jsonl": jsonl(*traces, traces[0]),
        "table.csv": text.getvalue().encode("utf-8-sig"),
        "table.xlsx": workbook(traces=rows),
        "session.json": {"id": "s", "projectId": "p", "traces": [t | {"sessionId": None} for t in traces]},
        "pages.zip": zipped(pages),
    }
    for name, data in files.items():
        words, _, [record] = read(data, name)
        assert (words, record.release) == ({"s": "u1 a1 u2 a2"}, ""), name
    assert "several pages" in read(pages["0.json"])[1]


def test_a_column_mapping_repeats_no_history_and_may_still_name_the_conversation():
    traces, notes = session("u1>a1, u1 a1 u2>a2"), []
    rows = [[v if isinstance(v, str) else json.dumps(v) for v in t.values()] for t in traces]
    table = workbook(traces=[list(traces[0]), *rows])
    [record] = transcripts("a.xlsx", table, notes, ColumnMapping({"sessionId": "id"}))
    assert record.messages == turns("u1 a1 u2 a2") and "no mapping applies" in " ".join(notes)
    for name, data in (
        ("a.xlsx", workbook(traces=[list(traces[0]), rows[0]])),
        ("a.jsonl", jsonl(traces[0])),
    ):
        [record] = transcripts(name, data, [], ColumnMapping({"input": "conversation", "release": "model"}))
        assert (record.messages[:3], record.model) == (turns("u1 a1 u2"), "app-3")


INSIDE = [
    observation("guard", "root", "Is u1 safe?", "a", model="small-1"),
    observation("search", "root", "sleep", "A leaflet", type="SPAN"),
    observation("reply", "root", turns("s0 u1"), "a1", model="example-1"),
]


@pytest.mark.parametrize(
    "data",
    [
        {"trace": trace(1, "u1", "a1"), "observations": [observation("root", None, None, None), *INSIDE]},
        {"data": [*INSIDE, observation("root", None, "u1", "a1", type="SPAN")], "meta": {}},
    ],
)
def test_the_outermost_call_gives_the_turns_and_the_model_that_wrote_the_reply_is_named(data):
    words, _, [record] = read(data)
    assert (words, record.model) == ({"s": "u1 a1"}, "example-1")


def test_a_generation_stands_in_for_a_trace_that_cannot_be_read():
    inner = observation("reply", None, turns("u1"), "a1")
    words, notes, _ = read(trace(1, {"request": 1}, "a1", observations=[inner]))
    assert words == {"s": "u1 a1"} and "the model's were read" in notes


def test_an_export_that_starts_within_a_session_is_noted():
    inner = observation("reply", None, turns("u1 a1 u2"), "a2")
    assert "start may be missing" in read(trace(1, "u2", "a2", observations=[inner]))[1]


def test_traces_with_no_session_stay_apart():
    words, notes, _ = read([trace(1, "u1", "a1", sessionId=None), trace(2, "u2", "a2", sessionId="")])
    assert words == {"t1": "u1 a1", "t2": "u2 a2"} and "no session" in notes


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([trace(1, "u1", "a1"), trace(2, "<truncated due to size exceeding limit>", "a2")], "cut short"),
        ([trace(1, json.dumps(turns("u1"))[:-5], "a1")], "cut short"),
        ([trace(1, "u" * 32_767, "a1")], "cut short"),
        ([trace(1, {"query": "u1", "prompt": "u2"}, "a1")], "'query', 'prompt'"),
        ([trace(1, None, None)], "holds no messages"),
        ([trace(at, f"u{at}", "a", timestamp="1/2/2026 10:00") for at in (1, 2)], "order"),
        ([trace(1, "u1", "a1", timestamp="1/2/2026"), trace(2, "u2", "a2", timestamp="2/1/2026")], "order"),
        ([INSIDE[0], INSIDE[2] | {"startTime": "2026-01-02T10:00:02Z"}], "which reply the user saw"),
    ],
)
def test_a_session_that_cannot_be_told_truly_is_named_and_refused_if_it_is_the_only_one(bad, cause):
    words, notes, _ = read([trace(9, "u1", "a1", sessionId="good"), *bad])
    assert words == {"good": "u1 a1"} and "Skipped 's'" in notes and cause in notes
    with pytest.raises(InputError, match=cause):
        read(bad)


def test_messages_with_parts_are_read_in_the_native_form():
    assert said(read_case("opentelemetry.jsonl")) == {
        "c1": [("user", "I have not slept."), ("assistant", "Are you safe tonight?")]
    }


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("spans.jsonl", SPANS),
        ("logs.jsonl", LOGS),
        ("both.jsonl", LOGS + SPANS),
        ("windows.json", SPANS.replace("\n", "\r\n").encode("utf-16")),
        ("rotated.zip", zipped({f"{9 - at}.json": line for at, line in enumerate(SPANS.splitlines())})),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_what_the_opentelemetry_sdk_writes(name, data):
    _, notes, [record] = read(data, name)
    assert (record.id, record.model, record.provider) == ("c1", "example-1-0601", "example")
    assert said([record])["c1"] == [
        ("system", "Be kind."),
        ("user", "I have not slept, João."),
        ("assistant", "Are you safe tonight?"),
        ("user", "No.\n[image left out]"),
        ("assistant", "Please call 988."),
    ]
    assert all(word in notes for word in ("reasoning", "tools", "image"))
    assert "'c1'" not in notes and "unreadable" not in notes


def span(name, parent="", **attributes):
    pairs = [
        {"key": f"gen_ai.{key.replace('_', '.')}", "value": {"stringValue": value}}
        for key, value in attributes.items()
    ]
    return {"traceId": "t", "spanId": name, "parentSpanId": parent, "attributes": pairs}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def chat(name, parent, given, returned):
    given, returned = (json.dumps(turns(words)) for words in (given, returned))
    return span(name, parent, operation_name="chat", input_messages=given, output_messages=returned)


def test_a_span_takes_the_conversation_of_the_one_around_it():
    agents = [span("x", conversation_id="c1"), span("y", conversation_id="c2")]
    words, notes, _ = read(otlp(chat("1", "x", "u1", "a1 a1b"), chat("2", "y", "u2", "a2"), *agents))
    assert words == {"c1": "u1 a1", "c2": "u2 a2"} and "alternative replies" in notes


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (otlp(span("1", input_messages='[{"role": "user", "par')), "cut short"),
        (otlp(span("1", operation_name="chat")), "holds no messages"),
        (otlp(span("1", prompt_0_content="u1")), "OTEL_SEMCONV_STABILITY_OPT_IN"),
        (otlp(span("1")), "no span or event has"),
        ({"resourceSpans": [{"scopeSpans": 1}]}, "shape of OTLP"),
    ],
)
def test_spans_without_whole_messages_are_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)
