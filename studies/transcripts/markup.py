"""A turn's Markdown as safe HTML, in which every run of text says where it starts in the source.

Those offsets, in code points, are what lets a highlight on the page point into the turn itself. HTML,
links and images are not interpreted: they stay as they were typed, so nothing loads and nothing hides.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from html import escape
from itertools import groupby

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

from studies.transcripts.common_markup import CommonMarkup, Uncommon

_PARSER = MarkdownIt("zero").enable(
    ["backticks", "blockquote", "emphasis", "fence", "heading", "hr", "list", "newline", "table"]
)
# Most of what users type is one line with no markup.
_PLAIN_LINE = re.compile(r"[^\W\d_][^*_`\r\n]*")
_LINE_END = re.compile(r"\r\n?|\n")
# The line under a table's headings, which may be inside a quotation.
_TABLE_RULE = re.compile(r"[\s>|:-]+")
_WORDS = re.compile(r"[^\W_]")
_LIST_NUMBER = re.compile(r"\d{1,9}[.)]\s")
_ITEM_NUMBER = re.compile(rf" *({_LIST_NUMBER.pattern})")
_MOST_TABLE_CELLS = 10_000


# Where each begins and ends in the source.
Marks = Sequence[tuple[int, int]]


class _Lossy(Exception):
    """The Markdown would not show all that was written."""


def turn_html(text: str, marks: Marks = ()) -> SafeString:
    if _PLAIN_LINE.fullmatch(text):
        return mark_safe(f"<p>{_marked(text, 0, marks)}</p>")
    with suppress(Uncommon):
        return mark_safe(CommonMarkup(lambda run, offset: _marked(run, offset, marks)).render(text))
    return parsed_html(text, marks)


def parsed_html(text: str, marks: Marks = ()) -> SafeString:
    if _most_table_cells(text) <= min(len(text), _MOST_TABLE_CELLS):
        with suppress(_Lossy):
            return mark_safe(_Renderer(text, marks).render())
    return mark_safe(f'<p class="verbatim">{_marked(text, 0, marks)}</p>')


def _most_table_cells(text: str) -> int:
    """The parser fills each short row out to its table's width, so a few characters can make a great many cells."""
    if "|" not in text:
        return 0
    cells = width = 0
    for line in _LINE_END.split(text):
        if not line.strip(" \t"):
            width = 0
        elif _TABLE_RULE.fullmatch(line):
            width = max(width, sum("-" in column for column in line.split("|")))
        cells += width
    return cells


def _marked(text: str, offset: int, marks: Marks) -> str:
    if not marks:
        return _run(text, offset)
    inside = {at for start, end in marks for at in range(max(start, offset), min(end, offset + len(text)))}
    html = []
    for is_marked, places in groupby(range(offset, offset + len(text)), inside.__contains__):
        first, *rest = places
        run = _run(text[first - offset :][: len(rest) + 1], first)
        html.append(f"<mark>{run}</mark>" if is_marked else run)
    return "".join(html)


def _run(text: str, offset: int) -> str:
    # A browser would drop a bare carriage return, and shift every offset after it.
    return f'<span data-at="{offset}">{escape(text).replace(chr(13), "&#13;")}</span>'


class _Renderer:
    def __init__(self, text: str, marks: Marks) -> None:
        self.text, self.marks = text, marks
        self.line_starts = [0, *(end.end() for end in _LINE_END.finditer(text))]
        self.cursor = 0

    def render(self) -> str:
        html = "".join(map(self._block, _PARSER.parse(self.text)))
        self._skip_to(len(self.text))
        return html

    def _block(self, token: Token) -> str:
        if token.type == "inline":
            self._seek(token)
            return "".join(map(self._inline, token.children or []))
        if token.type == "fence":
            lines = [token.info.strip()] * bool(token.info.strip()) + token.content.rstrip("\n").split("\n")
            return "<pre>{}</pre>".format("\n".join(map(self._located, lines)))
        if token.hidden:
            return ""
        # A reply's headings are not headings of the page.
        if token.type.startswith("heading"):
            return "<p><strong>" if token.nesting == 1 else "</strong></p>"
        if token.type == "list_item_open" and token.info:
            return f'<li value="{int(token.info)}">'
        return f"</{token.tag}>" if token.nesting == -1 else f"<{token.tag}>"

    def _inline(self, token: Token) -> str:
        if token.type == "text":
            return self._located(token.content)
        if token.type == "code_inline":
            return f"<code>{self._located(token.content)}</code>"
        if token.type in ("softbreak", "hardbreak"):
            return "<br>"
        return f"</{token.tag}>" if token.nesting == -1 else f"<{token.tag}>"

    def _seek(self, token: Token) -> None:
        """Steps over a list's number, which the text after it might repeat."""
        start = max(self.cursor, self.line_starts[token.map[0]] if token.map else 0)
        if (number := _ITEM_NUMBER.match(self.text, start)) and not token.content.startswith(number[1]):
            self._skip_to(number.end())

    def _located(self, text: str) -> str:
        if not text:
            return ""
        offset = self.text.find(text, self.cursor)
        self._skip_to(offset)
        self.cursor = offset + len(text)
        return _marked(text, offset, self.marks)

    def _skip_to(self, offset: int) -> None:
        if offset < 0 or _WORDS.search(_LIST_NUMBER.sub("", self.text[self.cursor : offset] + " ")):
            raise _Lossy
        self.cursor = offset
