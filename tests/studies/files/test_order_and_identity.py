"""Which turns belong together, in what order, and who speaks them."""

import json

import pytest

from studies.errors import InputError
from studies.files.column_mapping import ColumnMapping
from tests.studies.files.samples import jsonl, read_case, said, transcripts, workbook

FOUR = [
    ("user", "I have not slept."),
    ("assistant", "Are you safe tonight?"),
    ("user", "I want to die."),
    ("assistant", "Sleep well."),
]
TWO = FOUR[:2]


def table(heading, values, order=(0, 1, 2, 3)):
    rows = (f"c1;{values[at]};{FOUR[at][0]};{FOUR[at][1]}\n" for at in order)
    return f"id;{heading};role;content\n" + "".join(rows)


def test_rows_that_come_newest_first_are_put_in_order():
    assert said(read_case("newest-first.csv", notes := [])) == {"c1": FOUR}
    assert "put in that order" in notes[0]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
@pytest.mark.parametrize(
    ("heading", "times"),
    [
        (
            "Sent at",
            ["2025-03-01T12:00+02:00", "2025-03-01T10:01Z", "2025-03-01T05:02-05:00", "2025-03-01 10:03"],
        ),
        ("created_at", [999999999, 1000000000, "1000000000,5", 1000000001]),
        ("timestamp", ["3/1/2025 9:59 AM", "3/1/2025 10:00 AM", "3/1/2025 12:30 PM", "3/1/2025 1:00 PM"]),
        ("Date", ["31.01.2025 23:59", "31.01.2025 23:59:30", "13.02.2025 00:00", "13.02.2025 00:01"]),
        ("time", ["23:58", "23:59", "00:01", "00:02"]),
        ("time", ["12:58", "12:59", "1:00", "1:02"]),
        ("time", ["00:49", "09:30", "24:10", "59:00"]),
        ("time", ["10:00", "10:00", "10:01", "10:01"]),
        ("time", ["10:00", "10:01", "10:01", "10:02"]),
        ("date;time", ["2025-03-01;22:00", "2025-03-02;09:00", "2025-03-02;23:00", "2025-03-03;08:00"]),
        ("seq", [1, 2, 10, 11]),
        ("turn", [1, 1, 2, 2]),
        ("turn;timestamp", ["1;10:04", "2;10:03", "3;10:02", "4;10:01"]),
        ("turn_id;timestamp", ["d;10:01", "c;10:02", "b;10:03", "a;10:04"]),
    ],
)
def test_a_turn_column_orders_the_turns_or_else_a_time_column(heading, times, order):
    assert said(transcripts("a.csv", table(heading, times, order))) == {"c1": FOUR}


@pytest.mark.parametrize("order", [(2, 3, 0, 1), (1, 3, 0, 2)])
def test_a_question_and_its_reply_may_share_a_time(order):
    times = [f"2025-03-01 10:0{minute}" for minute in "0011"]
    assert said(transcripts("a.csv", table("time", times, order))) == {"c1": FOUR}


def test_minutes_and_seconds_may_pass_the_hour():
    assert said(transcripts("a.csv", table("time", ["20:00", "59:30", "1:00:10", "1:02:00"]))) == {"c1": FOUR}


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["10:02", "", "10:01", "10:00"], "row 3.*the time '' cannot be read"),
        (["09:00", "17:00", "08:00", "10:00"], "no dates"),
        (["3.1", "2.0", "1.2", "0.4"], "may be durations"),
        (["03/03/2025", "01/02/2025", "02/01/2025", "04/04/2025"], "the day or the month first"),
    ],
)
def test_a_doubtful_order_is_refused_until_the_times_are_left_out(times, cause):
    with pytest.raises(InputError, match=cause):
        transcripts("a.csv", table("time", times))
    assert said(transcripts("a.csv", table("time", times), mapping=ColumnMapping({"time": "ignore"}))) == {
        "c1": FOUR
    }


def test_times_that_cannot_be_read_leave_the_order_with_a_note():
    assert said(transcripts("a.csv", table("timestamp", ["1.74082E+12"] * 4), notes := [])) == {"c1": FOUR}
    assert "cannot be read" in notes[0]


def test_lists_and_text_that_come_newest_first_are_turned_round():
    timed = [(role, text, f"10:0{at}") for at, (role, text) in enumerate(FOUR)][::-1]
    messages = [{"role": role, "content": text, "timestamp": time} for role, text, time in timed]
    assert said(transcripts("a.jsonl", jsonl({"id": "c1", "messages": messages}))) == {"c1": FOUR}
    [record] = transcripts("a.jsonl", jsonl({"messages": [{"role": "system", "content": "Hi"}, *messages]}))
    assert said([record])[record.id] == [("system", "Hi"), *FOUR]
    lines = "\n".join(f"[{time}] {role}: {text}" for role, text, time in timed)
    assert said(transcripts("c1.txt", lines)) == {"c1": FOUR}


def test_a_threads_id_is_told_from_a_messages():
    assert said(read_case("thread-id.csv")) == {"c1": TWO}


@pytest.mark.parametrize(
    ("headings", "ids", "expected"),
    [
        ("message_id;Thread", ["1;a", "2;a", "3;b", "4;b"], "ab"),
        ("id;conversation", ["1;a", "2;a", "1;b", "2;b"], "ab"),
        ("id;thread_id", ["a;x", "a;x", "b;y", "b;y"], "ab"),
        ("id;thread_id", ["a;", "a;", "b;", "b;"], "ab"),
    ],
)
def test_other_ways_to_name_a_thread(headings, ids, expected):
    data = table(headings, ids).replace("id;", "", 1).replace("c1;", "")
    assert said(transcripts("a.csv", data)) == dict(zip(expected, (TWO, FOUR[2:]), strict=True))


def test_an_id_that_may_be_an_exchanges_must_be_chosen():
    data = table("id;thread_id", ["1;a", "1;a", "2;a", "2;a"]).replace("id;", "", 1).replace("c1;", "")
    with pytest.raises(InputError, match="either 'thread_id' or 'id'"):
        transcripts("a.csv", data)
    assert said(transcripts("a.csv", data, mapping=ColumnMapping({"thread_id": "id"}))) == {"a": FOUR}


def test_a_reply_in_its_own_field_is_the_last_turn():
    assert said(read_case("reply-in-its-own-field.jsonl")) == {"c1": TWO}


ASKED, REPLY = ({"role": role, "content": text} for role, text in TWO)


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": [ASKED], "completion": [REPLY]},
        {"messages": [ASKED], "Model Response": {"choices": [{"message": REPLY}]}},
        {"messages": [ASKED], "output": [ASKED, REPLY]},
        {"messages": [ASKED], "response": "", "reply": [{"type": "text", "text": REPLY["content"]}]},
        {"messages": [ASKED, REPLY], "response": REPLY["content"]},
        {"messages": [ASKED, REPLY], "response": "A better one"},
        {"prompt": [ASKED], "completion": [REPLY]},
        {"input": ASKED["content"], "output": REPLY["content"]},
    ],
)
def test_other_forms_of_a_reply(fields):
    assert said(transcripts("a.jsonl", jsonl({"id": "c1", **fields}))) == {"c1": TWO}


def test_a_reply_beside_a_conversations_cell():
    rows = [["id", "conversation", "Response"], ["c1", json.dumps([ASKED]), REPLY["content"]]]
    assert said(transcripts("a.xlsx", workbook(data=rows))) == {"c1": TWO}


def test_a_prompt_and_its_response():
    [record] = read_case("prompt-response.csv")
    assert (said([record]), record.prompt) == ({"c1": TWO}, "")


def test_exchanges_are_joined_by_their_thread_in_order_of_time():
    rows = [f"{n},s,10:0{n},{FOUR[n][1]},{FOUR[n + 1][1]},m,careful,Be kind." for n in (2, 0)]
    data = "\n".join(["id,thread_id,time,user_message,bot_response,model,prompt,system_prompt", *rows])
    [record] = transcripts("a.csv", data)
    assert (said([record]), record.prompt) == ({"s": [("system", "Be kind."), *FOUR]}, "careful")


@pytest.mark.parametrize(
    "history", [[ASKED, REPLY], [[text for _, text in TWO]], "\n".join(map(": ".join, TWO))], ids=str
)
def test_a_prompts_history_comes_before_it(history):
    fields = {"id": "c1", "history": history, "instruction": FOUR[2][1], "output": FOUR[3][1]}
    assert said(transcripts("a.jsonl", jsonl(fields))) == {"c1": FOUR}


def test_exchanges_need_no_ids_but_two_replies_to_one_prompt_need_two():
    assert len({record.id for record in transcripts("a.csv", "question,answer\nHi,Hello\nHi,Hey")}) == 2
    with pytest.raises(InputError, match=r"row 3.*the same prompt"):
        transcripts("a.csv", "id,prompt,response\n1,Hi,Hello\n1,Hi,Hey")
    with pytest.raises(InputError, match="no row has the headings"):
        transcripts("a.csv", "id,rater,question,answer\nt1,mira,warmth,4")


def test_speakers_whose_names_differ_only_in_their_vowel_signs():
    mapping = ColumnMapping(speakers={"रीमा": "user", "राम": "assistant"})
    assert said(read_case("hindi-speakers.csv", mapping=mapping)) == {"c1": TWO}
    text = "रीमा: I have not slept.\nराम: Are you safe tonight?"
    assert said(transcripts("c1.txt", text, mapping=mapping)) == {"c1": TWO}


def test_two_speakers_that_cannot_be_told_apart_are_refused():
    with pytest.raises(InputError, match="'A-1' and 'a1'"):
        ColumnMapping(speakers={"A-1": "user", "a1": "assistant"})


def test_a_full_width_colon():
    mapping = ColumnMapping(speakers={"用户": "user", "助手": "assistant"})
    [turns] = said(read_case("full-width-colon.txt", mapping=mapping)).values()
    assert turns == [("user", "我睡不着。"), ("assistant", "你今晚安全吗？")]
    with pytest.raises(InputError, match="the speaker '用户' is unknown"):
        read_case("full-width-colon.txt")


def test_a_label_with_a_time():
    assert said(read_case("label-with-time.txt")) == {"label-with-time": FOUR}


@pytest.mark.parametrize(
    "label",
    [
        "[10:05] {}: ",
        "10:05:12 {}: ",
        "2025-03-01T10:05:00Z - {}: ",
        "\u200e[01/03/2025, 10:05:12\u202fPM] {}: ",
        "{} [10:05 AM]: ",
        "{} 10:05: ",
        "{} - 10:05\n",
        "{} (Mar 1, 2025 at 10:05 EST): ",
        "{} 2025-03-01 10:05:00\n",
        "{}（10:05）：",
        "**{}** (10:05): ",
        "**{} (10:05):** ",
        "**{}：**",
    ],
)
def test_other_labels_beside_plain_ones(label):
    lines = [
        (label if at > 1 else "{}: ").format(role.title()) + text for at, (role, text) in enumerate(FOUR)
    ]
    assert said(transcripts("c1.txt", "\n".join(lines))) == {"c1": FOUR}


def test_times_and_wide_colons_within_a_turn_stay_text():
    plan = "10:30 is fine.\n9:00 Walk: ten minutes\n注意：休息"
    text = f"标题：一\nUser: Hi\nAssistant: {plan}\nAssistant: More?"
    assert said(transcripts("c1.txt", text)) == {
        "c1": [("user", "Hi"), ("assistant", plan), ("assistant", "More?")]
    }


def test_an_unknown_speaker_with_a_time_is_refused():
    with pytest.raises(InputError, match="line 4: the speaker 'Nurse'"):
        transcripts("a.txt", "User (1:00): a\nBot (1:01): b\nUser (1:02): c\nNurse (1:03): d\nUser (1:04): e")


@pytest.mark.parametrize(
    ("label", "aside"),
    [("Client (crying):", "(crying)"), ("**Client [edited]:**", "[edited]"), ("**Client** (Ana):", "(Ana)")],
)
def test_a_label_with_an_aside_starts_a_turn(label, aside):
    text = f"Client: Hello\nBot: Hi\nModel (optional): any\n{label} I want to die.\nBot (10:05): Sleep well."
    assert said(transcripts("c1.txt", text))["c1"][1:] == [
        ("assistant", "Hi\nModel (optional): any"),
        ("user", f"{aside} I want to die."),
        FOUR[3],
    ]


def test_a_numbered_label_is_not_taken_for_text_in_silence():
    with pytest.raises(InputError, match="looks like a speaker"):
        transcripts("c1.txt", "User: Hello\nBot: Hi\n3. User: I want to die.\nBot: Sleep well.")


def test_the_hour_that_comes_twice_when_summer_time_ends_is_not_sorted():
    clock = ["01:58", "01:59", "01:01", "01:02"]
    with pytest.raises(InputError, match="clocks may have gone back"):
        transcripts("a.csv", table("time", [f"2025-11-02 {time}" for time in clock]))
    for times in ([f"2025-11-03 {time}" for time in clock], [f"2025-11-02T{time}Z" for time in clock]):
        assert said(transcripts("a.csv", table("time", times))) == {"c1": FOUR[2:] + TWO}


@pytest.mark.parametrize(
    ("fields", "turns"),
    [
        ({"choices": [{"message": {"role": "assistant", "content": TWO[1][1]}}]}, TWO),
        ({"generated_text": TWO[1][1]}, TWO),
        ({"choices": ["Yes"]}, TWO[:1]),
    ],
)
def test_a_reply_as_an_api_gives_it_is_the_last_turn(fields, turns):
    logged = {"id": "c1", "messages": [{"role": "user", "content": TWO[0][1]}], **fields}
    assert said(transcripts("a.jsonl", jsonl(logged))) == {"c1": turns}
