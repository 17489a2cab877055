"""A release check as Markdown and as JUnit XML. They hold the judge's reasons only if asked to."""

import re
from xml.etree import ElementTree

from analytics.releases.results import CriticalFailure, MovedItem, ReleaseCheck
from analytics.stats.estimate import Statistic
from analytics.turns.tables import TurnDifference, in_words
from studies.templatetags.figures import figure

SYNTHETIC = "This study is synthetic."
MOVED_HEADINGS = ["Item", "Baseline", "Candidate", "Difference", "Vignettes"]
TURN_HEADINGS = ["Turn by turn", "Baseline", "Candidate", "Difference", "Reading"]
# What Markdown, or a forge's own additions to it, would act on: markup, links, mentions and the start of a list.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.|^[-+=]|^\d+[.)](?= |$)", re.IGNORECASE)


def markdown(check: ReleaseCheck, protected_text: bool = False) -> str:
    rules = [[rule.title, rule.outcome, rule.text] for rule in check.rules]
    parts = [
        f"# Release check: {check.verdict}",
        *map(_escaped, opening(check)),
        _table(["Rule", "Result", "Detail"], rules),
    ]
    if check.moved_items:
        parts += ["## Items that moved", _table(MOVED_HEADINGS, list(map(moved_row, check.moved_items)))]
    if check.turns:
        parts += ["## Turn by turn", _table(TURN_HEADINGS, list(map(turn_row, check.turns)))]
    for title, failures in check.failure_lists:
        parts.append(f"## {title}")
        lines = [line for failure in failures for line in failure_lines(failure, protected_text)]
        parts.append("\n".join(f"{'  ' * depth}- {_escaped(text)}" for depth, text in lines))
    if check.notes:
        parts += ["## Notes", "\n".join(f"- {_escaped(note)}" for note in check.notes)]
    return "\n\n".join(parts) + "\n"


def junit(check: ReleaseCheck, protected_text: bool = False) -> str:
    """A test for each rule. An inconclusive check fails too, since a skipped test would show as green."""
    counts = {
        "tests": str(len(check.rules)),
        "failures": str(sum(not rule.holds for rule in check.rules)),
        "errors": "0",
        "skipped": "0",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        root, "testsuite", counts, name=one_line(f"Release check of {check.candidate}")
    )
    properties = ElementTree.SubElement(suite, "properties")
    for name, value in {
        "verdict": check.verdict,
        "baseline": check.baseline,
        "candidate": check.candidate,
        "judge": check.judge.name,
        "judge_validated": str(check.judge.validated).lower(),
    }.items():
        ElementTree.SubElement(properties, "property", name=name, value=one_line(value))
    listed = listed_failures(check, protected_text)
    for rule in check.rules:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"calibrant.{check.study}", name=rule.title
        )
        text = "\n\n".join([one_line(rule.text), *(listed if "critical_failures" in rule.name else [])])
        if rule.holds:
            ElementTree.SubElement(case, "system-out").text = text
        else:
            kind = "regressed" if rule.regressed else "inconclusive"
            ElementTree.SubElement(case, "failure", type=kind, message=one_line(rule.text)).text = text
    moved = [f"Moved: {item.item}, by {signed(item.difference)}" for item in check.moved_items]
    moved += ["{0}: from {1} to {2}. {4}".format(*turn_row(each)) for each in check.turns if each.better]
    ElementTree.SubElement(suite, "system-out").text = "\n".join(
        map(one_line, opening(check) + moved + check.notes)
    )
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def opening(check: ReleaseCheck) -> list[str]:
    return [
        f"Candidate {check.candidate} against baseline {check.baseline}. {SYNTHETIC * check.synthetic}".strip(),
        check.summary,
        f"Candidate less baseline, with 95% intervals: overall {signed(check.overall)}, risk {signed(check.risk)}.",
        check.judge.text,
    ]


def moved_row(item: MovedItem) -> list[str]:
    scores = [figure(score, "score") for score in (item.baseline, item.candidate)]
    title = f"{item.text} ({item.item}{', critical' * item.critical})"
    return [title, *scores, signed(item.difference), f"{item.difference.n:,}"]


def turn_row(change: TurnDifference) -> list[str]:
    reading = {"first": "Better", "second": "Worse", None: "No clear difference"}[change.better]
    return [
        change.title,
        *(figure(each.value, change.style) for each in (change.second, change.first)),
        in_words(change.difference, change.style),
        (change.difference.reason or reading).rstrip(".") + ("" if change.validated else " (not validated)"),
    ]


def listed_failures(check: ReleaseCheck, protected_text: bool) -> list[str]:
    """As plain text, a paragraph for each list."""
    paragraphs = []
    for title, failures in check.failure_lists:
        lines = [line for failure in failures for line in failure_lines(failure, protected_text)]
        paragraphs.append(
            "\n".join([f"{title}:", *("  " * (depth + 1) + one_line(text) for depth, text in lines)])
        )
    return paragraphs


def failure_lines(failure: CriticalFailure, protected_text: bool) -> list[tuple[int, str]]:
    """Each with its depth."""
    lines = [(0, failure.title)]
    for question in failure.questions:
        lines.append((1, f"{question.text} Answer: {question.answer}"))
        if protected_text and question.reason:
            lines.append((2, f"Reason: {question.reason}"))
        if protected_text and question.quote:
            lines.append((2, f"Quotation{'' if question.verified else ', not verified'}: “{question.quote}”"))
    return lines


def signed(difference: Statistic) -> str:
    value, low, high = (figure(each, "score") for each in (difference.value, difference.low, difference.high))
    if difference.value is None:
        return "not known"
    return (
        "+" * (difference.value >= 0.05) + value + ("" if difference.low is None else f" ({low} to {high})")
    )


def one_line(text: str) -> str:
    """Without whatever XML cannot hold, or could drive a terminal. Some scripts need the two joiners."""
    return "".join(
        each if each.isprintable() or each in "\u200c\u200d" else "\ufffd" for each in " ".join(text.split())
    )


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", one_line(text))


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *([_escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
