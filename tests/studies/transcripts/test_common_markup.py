import random
from contextlib import suppress

import pytest

from studies.transcripts import markup
from studies.transcripts.common_markup import CommonMarkup, Uncommon
from studies.transcripts.markup import parsed_html, turn_html

INDENTS = ["", "", "", "", "", " ", "  ", "  ", "   ", "   ", "    ", "      "]
OPENINGS = ["", "", "", "", "- ", "- ", "* ", "+ ", "-   ", "1. ", "1. ", "2. ", "10) ", "## ", "> ", "> "]
USUAL = [
    "word",
    " two words",
    "**bold**",
    " **Step 1:** ",
    "*so*",
    " *“so”*.",
    "重点",
    "🙂",
    "<b>&",
    "3 ",
    "  ",
]
ODD = [*"—*-+#>~=\\().:!1", "**", "***", "1.", "2) ", " ", "\u00a0", "\u2028", "\x0b", "“", "。", "٣.", "---"]


def made_up(draw):
    def line():
        pieces = [draw.choice(ODD if draw.random() < 0.12 else USUAL) for _ in range(draw.randint(1, 4))]
        written = draw.choice(INDENTS) + draw.choice(OPENINGS) + "".join(pieces).lstrip(" ")
        return draw.choices([written, "", "---", " ", ">"], [30, 9, 1, 1, 1])[0]

    return "\n".join(line() for _ in range(draw.randint(1, 7)))


def test_what_is_drawn_without_the_parser_is_what_the_parser_draws():
    draw, compared = random.Random(0), 0
    for _ in range(3000):
        text = made_up(draw)
        with suppress(Uncommon):
            assert CommonMarkup(markup._run).render(text) == parsed_html(text), text
            compared += 1
    assert compared > 600


@pytest.mark.parametrize(
    "reply",
    [
        "That sounds **hard**.  \nI’m *here*.\n\n---\n\n### 1. Tonight\n\n- Rest\n- **Call:** a friend",
        "Try these:\n\n1. **Rest.**\n   - Lie down\n   - Breathe\n\n2. **“Talk”** to someone\n\n   Anyone at all.",
        "You said:\n> *“Not now”*—twice.\n>\n> And then you left.\n\nWhy?",
        "这是**重点**。\n\n* 休息\n* 喝水",
    ],
)
def test_a_usual_reply_needs_no_parser(reply, monkeypatch):
    expected = parsed_html(reply, [(3, 20)])
    monkeypatch.setattr(markup, "_PARSER", None)
    assert turn_html(reply, [(3, 20)]) == expected
