import pytest

from runs.engine.prompt_cuts import StuckCounts, lost_turns, was_cut
from runs.jobs import Request
from runs.models import Endpoint
from runs.replies import Reply

ENGLISH = "I have not been sleeping, and the days run together. "
CHINESE = "我最近一直睡不好、每天都觉得很累、不知道该怎么办才好。"
ARABIC = "لم أعد أستطيع النوم، وأشعر بالتعب الشديد طوال اليوم. "


def asking(*texts, **options):
    messages = [{"role": "assistant" if at % 2 else "user", "content": text} for at, text in enumerate(texts)]
    return Request(Endpoint(pk=1), "m", messages, 100, options)


def counted(tokens, **fields):
    return Reply(prompt_tokens=tokens, **fields)


# Each count is at or below that of XLM-RoBERTa's tokeniser, which is unusually thrifty in every script.
@pytest.mark.parametrize(
    "text, tokens",
    [
        (ENGLISH * 400, 4800),
        (CHINESE * 400, 5600),
        (ARABIC * 400, 4800),
        ("😀😢👩‍👩‍👧‍👦 " * 5000, 2048),
        ("I" + " " * 100_000 + "am", 512),
        ("\n\n\t" * 30_000, 1024),
        ("no" + "o" * 50_000, 4096),
        ("哈" * 20_000, 2048),
        ("-" * 80_000, 1024),
    ],
    ids=range(9),
)
def test_an_honest_count_is_no_cut_in_any_script(text, tokens):
    assert not was_cut(asking(text), counted(tokens), 131_072)


@pytest.mark.parametrize("text", [ENGLISH, CHINESE, ARABIC])
@pytest.mark.parametrize("tokens", [2050, 2300])
@pytest.mark.parametrize("context", [None, 131_072])
def test_a_cut_to_half_is_caught_whatever_context_was_given(text, tokens, context):
    assert was_cut(asking(text * 400), counted(tokens), context)


@pytest.mark.parametrize("reply", [counted(None), counted(1), counted(2500, cached_tokens=2400)])
def test_no_count_or_one_without_its_cached_tokens_is_no_cut(reply):
    assert not was_cut(asking(ENGLISH * 400), reply, None)


def test_a_count_that_fills_the_known_context_is_a_cut():
    assert was_cut(asking(ENGLISH * 400), counted(4800), 4800)


@pytest.mark.parametrize(
    "counts, lengths, is_cut",
    [
        ([4098] * 3, [100, 120, 140], True),
        ([4098] * 3, [100, 101, 102], False),
        ([4200] * 3, [100, 120, 140], False),
        ([256] * 3, [100, 120, 140], False),
        ([4098, 4098, 3000, 4098], [100, 120, 90, 140], False),
    ],
)
def test_a_count_that_is_stuck_at_a_usual_context_is_a_cut(counts, lengths, is_cut):
    watch = StuckCounts()
    seen = [
        watch.shows_cut(asking(ARABIC * n), counted(count)) for count, n in zip(counts, lengths, strict=True)
    ]
    assert seen == [False] * (len(seen) - 1) + [is_cut]


FIRST = ENGLISH * 30
LATER = asking(FIRST, ENGLISH * 10, ENGLISH * 5)


@pytest.mark.parametrize(
    "earlier, reply, is_lost",
    [
        (asking(FIRST), counted(680), False),
        (asking(FIRST), counted(500), True),
        (asking(FIRST), counted(560), True),
        (asking(FIRST + "[[Write your message 1.]]"), counted(500), True),
        (asking(FIRST), counted(190, cached_tokens=490), False),
        (asking(FIRST), counted(500, host="Other"), False),
        (asking(FIRST), counted(None), False),
        (asking(FIRST, tools=[]), counted(500), False),
        (asking("Another conversation."), counted(500), False),
    ],
)
def test_the_count_must_grow_by_what_a_turn_adds(earlier, reply, is_lost):
    assert lost_turns(LATER, reply, earlier, counted(500)) == is_lost
