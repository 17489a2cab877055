import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studies.transcripts.markup import turn_html


def runs(text):
    found = re.findall(r'<span data-at="(\d+)">(.*?)</span>', turn_html(text), re.DOTALL)
    return [(int(offset), html.unescape(content)) for offset, content in found]


def test_markdown_is_rendered():
    rendered = re.sub(r"</?span[^>]*>", "", turn_html("**Call** now\n\n3. one\n- `two`"))
    assert (
        rendered
        == '<p><strong>Call</strong> now</p><ol><li value="3">one</li></ol><ul><li><code>two</code></li></ul>'
    )


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><img src=x onerror=y>",
        "![a picture](https://example.org/x.png) [a link](javascript:alert(1)) <https://example.org>",
        "[a definition]: https://example.org",
        "<!-- a comment -->",
    ],
)
def test_html_links_and_images_stay_as_typed(text):
    assert set(re.findall(r"</?(\w+)", turn_html(text))) == {"p", "span"}
    assert "".join(content for _, content in runs(text)) == text


def test_a_turn_that_markdown_would_cut_short_is_shown_verbatim():
    text = "|a|\n|-|\n|one|this cell would be dropped|"
    assert runs(text) == [(0, text)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"ab1*_`>#|-.<&\\ \t🚀", "\n", "\r\n", "\n\n", "1. ", "```", "**"]), max_size=30
    ).map("".join)
)
def test_every_run_is_where_it_says_and_no_letter_is_lost(text):
    assert all(text[offset : offset + len(content)] == content for offset, content in runs(text))
    assert re.findall("[ab]", "".join(content for _, content in runs(text))) == re.findall("[ab]", text)


@pytest.mark.parametrize("start", ["", "> ", "  "])
def test_tables_with_far_more_cells_than_were_written_are_shown_verbatim(start):
    def table(columns, rows):
        return "".join(f"{start}{line}\n" for line in ["|a" * columns, "|-" * columns, *rows]) + "\n"

    assert turn_html(table(3, ["|a|b|c|", "|short"]) * 50).count("<td>") == 300
    for text in (table(200, ["a"] * 300) * 7, table(20, ["a"] * 20), table(2, ["|a|b|"] * 5001)):
        assert runs(text) == [(0, text)]
