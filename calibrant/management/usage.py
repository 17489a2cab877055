"""The list of commands. It is read from their source, since importing them all takes twenty times as long."""

import ast
from pathlib import Path


def usage() -> str:
    lines = [f"  {name:<11} {summary}" for name, summary in summaries().items()]
    closing = "Django's own commands work too: `calibrant help` lists them."
    return "\n".join(["usage: calibrant COMMAND [--help]", "", *lines, "", closing])


def summaries() -> dict[str, str]:
    modules = sorted(Path(__file__).with_name("commands").glob("[!_]*.py"))
    return {module.stem: _help_in(module) for module in modules}


def _help_in(module: Path) -> str:
    for node in ast.parse(module.read_bytes()).body:
        for statement in node.body if isinstance(node, ast.ClassDef) and node.name == "Command" else []:
            match statement:
                case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(summary))):
                    return summary
    return ""
