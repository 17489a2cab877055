import ast
import re
from pathlib import Path

from studies.advice import Advice, prefixed, worded_for
from studies.errors import InputError

ROOT = Path(__file__).parents[2]
# A whole command in backticks says where it is to be typed, so its flags are in place on a page.
WHOLE_COMMAND = re.compile(r"`(calibrant|scripts/setup) [^`]*`")
FLAG = re.compile(r"(?<![\w-])--[a-z]")
# No page or API request reaches these.
COMMANDS_ALONE = (
    *("audits/commands/", "calibrant/management/", "calibrant/cli.py", "calibrant/following.py"),
    *("calibrant/operations/restore.py", "calibrant/server.py", "calibrant/workers.py"),
)
ADVICE = Advice("It is shut.", "Press Open.", command="Add --open.", api="Send `open`.")


def test_each_interface_gets_its_own_remedy_and_plain_text_has_the_pages():
    error = InputError(ADVICE)
    assert worded_for("command", error) == "It is shut. Add --open."
    assert worded_for("api", error) == "It is shut. Send `open`."
    assert worded_for("preview", error) == str(error) == f"{ADVICE}" == "It is shut. Press Open."
    assert worded_for("command", prefixed("Skipped: ", error)) == "Skipped: It is shut. Add --open."
    assert worded_for("command", InputError("No.")) == "No."


def texts_in(node):
    """Every string but docstrings and remedies for a command."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    builds_a_command = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "command"
    is_for_a_command = builds_a_command or (isinstance(node, ast.keyword) and node.arg == "command")
    if not is_docstring and not is_for_a_command:
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def test_no_message_that_can_reach_a_page_names_a_flag():
    packages = {path.parent for path in ROOT.glob("*/__init__.py")} - {ROOT / "tests", ROOT / "benchmarks"}
    modules = [path.relative_to(ROOT).as_posix() for package in packages for path in package.rglob("*.py")]
    assert "studies/files/speakers.py" in modules
    assert [
        f"{module}:{text.lineno}"
        for module in modules
        if not module.startswith(COMMANDS_ALONE)
        for text in texts_in(ast.parse((ROOT / module).read_text()))
        if FLAG.search(WHOLE_COMMAND.sub("", text.value))
    ] == []


def test_no_template_names_a_flag_but_the_one_that_says_how_to_set_up_a_server():
    pages = [path.name for path in (ROOT / "templates").rglob("*.*") if FLAG.search(path.read_text())]
    assert pages == ["setup.html"]
