import re

from tests.docs.command_reference import PAGE, START, own_arguments, parsers, reference
from tests.shared_data import CHECKOUT


def test_the_reference_is_up_to_date():
    written = PAGE.read_text(encoding="utf-8").partition(f"{START}\n")[2]
    assert written == reference(), "Run: python -m tests.docs.command_reference"


def test_each_command_has_the_flags_that_its_help_shows():
    sections = re.split(r"^### (.+)$", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    documented = dict(zip(sections[1::2], sections[2::2], strict=True))
    djangos = {"--help", "--version", "--verbosity", "--settings", "--pythonpath", "--traceback"}
    djangos |= {"--no-color", "--force-color", "--skip-checks"}
    for line, _, parser in parsers():
        shown = re.findall(r"^  (?:-\w(?: \S+)?, )?(--[\w-]+)", parser.format_help(), re.MULTILINE)
        if line != "migrate":
            assert set(shown) - djangos == _flags_in(documented[line]), line


def test_every_flag_has_help():
    arguments = [(line, action) for line, _, parser in parsers() for action in own_arguments(parser)]
    assert [(line, a.option_strings) for line, a in arguments if a.option_strings and not a.help] == []


def test_the_docs_use_only_commands_and_flags_that_exist():
    flags = {line: set(parser._option_string_actions) for line, _, parser in parsers()}
    used = 0
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for block in re.findall(
            r"^```(?:sh)?\n(.*?)^```", _without_other_blocks(page), re.DOTALL | re.MULTILINE
        ):
            for typed in re.findall(r"\bcalibrant ([a-z][^#\n]*)", block.replace("\\\n", " ")):
                [line] = [line for line in flags if f"{typed} ".startswith(f"{line} ")]
                assert set(re.findall(r"(?<= )--[\w-]+", typed)) <= flags[line], (page.name, typed)
                used += 1
    assert used > 30


def _without_other_blocks(page):
    text = page.read_text(encoding="utf-8")
    return re.sub(r"^```(?!sh\n)\w+\n.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)


def _flags_in(section):
    spelt = re.findall(r"^(?:\| )?`(.+?)`", section, re.MULTILINE)
    return set(re.findall(r"--[\w-]+", " ".join(spelt)))
