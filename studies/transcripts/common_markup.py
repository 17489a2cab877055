"""The Markdown that most replies keep to, drawn without the parser, which is several times slower.

That is paragraphs, headings, rules, lists, and quotations and emphasis that do not nest. At anything else, or in any
doubt, this gives up. A test compares the two on made-up texts.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

# From some text, and where it begins in the source, to its HTML.
Run = Callable[[str, int], str]

_UNCOMMON = re.compile(r"[`_|\r\t\x00]")
_OPENING = re.compile(r"(?P<indent> *)(?:(?P<item>[-*+]|[0-9]{1,9}[.)]) {1,4}|(?P<heading>#{1,6}) )?")
# What may begin some other block.
_DOUBTFUL = re.compile(r"[\s>~]|\*{0,2}[-+#]")
_NUMBER = re.compile(r"\d{1,9}[.)](?!\S)")
# Beside a letter it always opens or closes. Beside anything else, it needs a space or punctuation outside it.
_EMPHASIS = re.compile(
    r"(\*\*?)(?:(?=\w)|(?<![^ (—*]\*)(?<![^ (—]\*\*)(?=[^\s*]))"
    r"([^*]+)(?:(?<=\w)\1|(?<=\S)\1(?![^ .,:;!?)—]))(?!\*)"
)


class Uncommon(Exception):
    """The text needs the parser."""


@dataclass
class _List:
    # The bullet, or what follows the number.
    sign: str
    # Of its last item's text.
    indent: int = 0
    is_loose: bool = False
    # Where its paragraphs' tags are, which only a loose list keeps.
    tags: list[int] = field(default_factory=list)

    @property
    def tag(self) -> str:
        return "ol" if self.sign in ".)" else "ul"


class CommonMarkup:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.html: list[str] = []
        self.lists: list[_List] = []
        self.in_paragraph = self.in_quotation = self.after_blank = False

    def render(self, text: str) -> str:
        if _UNCOMMON.search(text):
            raise Uncommon
        offset = 0
        for line in [*text.split("\n"), ""]:
            if written := line.rstrip(" "):
                self._line(written, offset)
            else:
                self._end_paragraph()
                self.html.append("</blockquote>" * self.in_quotation)
                self.in_quotation = False
            self.after_blank = not written
            offset += len(line) + 1
        while self.lists:
            self._end_list()
        return "".join(self.html)

    def _line(self, line: str, offset: int) -> None:
        if line == ">" or line.startswith("> "):
            self._quoted(line[2:], offset + 2)
        elif self.in_quotation:
            raise Uncommon
        else:
            self._unquoted(line, offset)

    def _quoted(self, line: str, offset: int) -> None:
        if not self.in_quotation:
            self._begin_block(0)
            self.html.append("<blockquote>")
            self.in_quotation = True
        if not line:
            self._end_paragraph()
        elif line.startswith("* ") or _DOUBTFUL.match(line) or _NUMBER.match(line):
            raise Uncommon
        else:
            self._unquoted(line, offset)

    def _unquoted(self, line: str, offset: int) -> None:
        if line == "---":
            self._begin_block(0)
            self.html.append("<hr>")
            return
        opening = _OPENING.match(line)
        assert opening
        indent, item, text = opening.end("indent"), opening["item"], line[opening.end() :]
        is_numbered = not opening["heading"] and _NUMBER.match(text)
        if is_numbered or _DOUBTFUL.match(text) or text[-1] == "#" or text[-1].isspace():
            raise Uncommon
        inline = self._inline(text, offset + opening.end())
        if opening["heading"]:
            self._begin_block(indent)
            self.html.append(f"<p><strong>{inline}</strong></p>")
        elif self.in_paragraph and not item:
            self.html.append(f"<br>{inline}")
        else:
            self._begin_block(indent, item)
            if item:
                self.lists[-1].indent = opening.end()
                self.html.append(f'<li value="{int(item[:-1])}">' if item[:-1] else "<li>")
            self._paragraph_tag("<p>")
            self.html.append(inline)
            self.in_paragraph = True

    def _begin_block(self, indent: int, item: str | None = None) -> None:
        """Ends what it is not indented enough to be in. An item goes on with its list, or begins one."""
        depth = sum(each.indent <= indent for each in self.lists)
        # Only a list that counts from 1 may break into a paragraph.
        breaks_in = self.in_paragraph and depth == len(self.lists) and item and item[:-1] not in ("", "1")
        if breaks_in or indent - (self.lists[depth - 1].indent if depth else 0) > 3 or depth > 3:
            raise Uncommon
        goes_on = bool(item and depth < len(self.lists) and self.lists[depth].sign == item[-1])
        self._end_paragraph()
        while len(self.lists) > depth + goes_on:
            self._end_list()
        if self.lists and self.after_blank:
            self.lists[-1].is_loose = True
        if goes_on:
            self.html.append("</li>")
        elif item:
            self.lists.append(_List(item[-1]))
            self.html.append(f"<{self.lists[-1].tag}>")

    def _paragraph_tag(self, tag: str) -> None:
        if self.lists:
            self.lists[-1].tags.append(len(self.html))
        self.html.append(tag)

    def _end_paragraph(self) -> None:
        if self.in_paragraph:
            self._paragraph_tag("</p>")
            self.in_paragraph = False

    def _end_list(self) -> None:
        ended = self.lists.pop()
        for at in [] if ended.is_loose else ended.tags:
            self.html[at] = ""
        self.html.append(f"</li></{ended.tag}>")

    def _inline(self, text: str, offset: int) -> str:
        html, at = [], 0
        while (start := text.find("*", at)) >= 0:
            found = _EMPHASIS.match(text, start)
            if not found:
                raise Uncommon
            tag = "em" if found[1] == "*" else "strong"
            before = self.run(text[at:start], offset + at) if start > at else ""
            html.append(f"{before}<{tag}>{self.run(found[2], offset + found.start(2))}</{tag}>")
            at = found.end()
        return "".join(html) + (self.run(text[at:], offset + at) if text[at:] else "")
