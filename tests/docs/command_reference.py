"""Writes the reference part of docs/commands.md from the commands' parsers: python -m tests.docs.command_reference"""

import argparse
import os

import django
from django.core.management import get_commands, load_command_class
from django.core.management.base import BaseCommand

from tests.shared_data import CHECKOUT

PAGE = CHECKOUT / "docs/commands.md"
START = "## Reference\n"


def parsers():
    """Each command line that can be run, such as `judge run`, with its summary and its parser."""
    for name in sorted(name for name, app in get_commands().items() if app == "calibrant"):
        command = load_command_class("calibrant", name)
        yield from _leaves(name, command.help, command.create_parser("calibrant", name))


def _leaves(line, summary, parser):
    branches = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    if not branches:
        yield line, summary, parser
    for branch in branches:
        summaries = {choice.dest: choice.help for choice in branch._choices_actions}
        for name, child in branch.choices.items():
            yield from _leaves(f"{line} {name}", summaries.get(name) or summary, child)


def own_arguments(parser):
    """Without those that Django gives every command."""
    given = BaseCommand().create_parser("calibrant", "")._option_string_actions
    return [
        action
        for action in parser._actions
        if action.help != argparse.SUPPRESS and not given.keys() & action.option_strings
    ]


def _spelling(action):
    if isinstance(action.metavar, tuple):
        return f"{action.option_strings[-1]} {action.metavar[0]} [{action.metavar[1]}]"
    value = "|".join(map(str, action.choices)) if action.choices else action.metavar or action.dest.upper()
    value = " ".join([value] * action.nargs) if isinstance(action.nargs, int) else value
    value = {"+": f"{value}...", "*": f"[{value}...]", "?": f"[{value}]"}.get(action.nargs, value)
    return " ".join(filter(None, ["/".join(action.option_strings), value]))


def _section(line, summary, parser):
    if line == "migrate":
        return f"### {line}\n\n`calibrant migrate`\n\n{summary} It takes the arguments of Django's `migrate`."
    arguments = own_arguments(parser)
    needed = [a for a in arguments if not a.option_strings] + [
        a for a in arguments if a.option_strings and a.required
    ]
    synopsis = [*map(_spelling, needed), *["[--json]"] * any(a.dest == "json" for a in arguments)]
    rows = [
        f"| `{_spelling(action)}` | {(action.help or '') % vars(action)} |"
        for action in arguments
        if action.dest != "json" and (action.help or action not in needed)
    ]
    table = ["", "| Argument | Meaning |", "|---|---|"] * bool(rows) + [_escaped(row) for row in rows]
    sentence = summary[0].upper() + summary[1:] + "." * (summary[-1] not in ".?")
    return "\n".join(
        [f"### {line}", "", f"`{' '.join(['calibrant', line, *synopsis])}`", "", sentence, *table]
    )


def _escaped(row):
    """A bar between choices would end the table's cell."""
    first, last = row[2:-2].split("` | ", 1)
    return "| " + "` | ".join(part.replace("|", "\\|") for part in (first, last)) + " |"


def reference():
    return "\n\n".join(_section(*each) for each in parsers()) + "\n"


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    introduction = PAGE.read_text(encoding="utf-8").partition(START)[0]
    PAGE.write_text(f"{introduction}{START}\n{reference()}", encoding="utf-8")
