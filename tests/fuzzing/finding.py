"""Finds every regular expression in the source, and how each is used, so that a new one needs no listing."""

import ast
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = [
    "analytics",
    "annotate",
    "audits",
    "calibrant",
    "judges",
    "leaderboard",
    "runs",
    "simulation",
    "studies",
]
# What each method does at the worst: one try, a try at each place until it matches, or that to the end.
USES = {"match": "match", "fullmatch": "fullmatch", "search": "search"}
USES |= dict.fromkeys(["findall", "finditer", "split", "sub", "subn"], "finditer")
_FLAGS_AT = {"compile": 1, "split": 3, "sub": 4, "subn": 4}
# These grow faster than their text, which is short or cannot be chosen by whoever sends files or replies.
EXCUSED = {
    "audits.weights.sources": "The configuration of a model that the operator chose. A bound would weaken the check.",
    "judges.parsing._FENCED": "The first parser, which only reads again the replies that were stored under it.",
    "studies.transcripts.name_uses": "It sees 120 characters on each side of a name.",
}


@dataclass(frozen=True)
class Found:
    place: str
    pattern: re.Pattern
    use: str

    @property
    def is_excused(self):
        return self.place.startswith(tuple(EXCUSED))


def every_pattern():
    files = [file for package in PACKAGES for file in sorted((ROOT / package).rglob("*.py"))]
    sources = {file: file.read_text() for file in files}
    found, all_source = {}, "\n".join(sources.values())
    for file, source in sources.items():
        if re.search(r"^\s*import re$", source, re.MULTILINE):
            name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            for each in patterns_in(source, vars(import_module(name)), name, all_source):
                found.setdefault((each.pattern, each.use), each)
    return list(found.values())


def patterns_in(source, namespace, module, all_source=""):
    """A part that is known only when the code runs stands as a plain word."""
    nodes = list(ast.walk(ast.parse(source)))
    calls = [node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)]
    own = {
        name: namespace[name]
        for name in re.findall(r"^(\w+)\b.* = ", source, re.MULTILINE)
        if name in namespace
    }
    uses = defaultdict(set)
    for method in (node for node in nodes if isinstance(node, ast.Attribute) and node.attr in USES):
        receiver = ast.unparse(method.value)
        # Strings have a `split` too.
        if receiver != "re" and (method.attr != "split" or receiver in namespace):
            uses[receiver if isinstance(namespace.get(receiver), re.Pattern) else None].add(USES[method.attr])
    unknown_uses, named = uses[None] or {"finditer"}, set()

    for name, value in own.items():
        if isinstance(value, re.Pattern):
            elsewhere = [] if name[0] == "_" else re.findall(rf"{name}\.({'|'.join(USES)})\(", all_source)
            named.add(value)
            for use in sorted(uses[name] | {USES[each] for each in elsewhere} or unknown_uses):
                yield Found(f"{module}.{name}", value, use)
    held = [pair for name, value in own.items() for pair in _inside(name, value)]
    for name, value in held:
        if isinstance(value, re.Pattern) and not isinstance(namespace[name], re.Pattern):
            named.add(value)
            yield from (Found(f"{module}.{name}", value, use) for use in sorted(unknown_uses))

    for call in calls:
        method = call.func.attr
        if getattr(call.func.value, "id", "") != "re" or method not in [*USES, "compile"]:
            continue
        given = [each.value for each in call.keywords if each.arg == "flags"]
        flags = sum(_value(each, namespace) or 0 for each in given or call.args[_FLAGS_AT.get(method, 2) :])
        text = _text(call.args[0], namespace)
        # A pattern that is passed in is likely to be among the module's constants.
        texts = [text] if text else [value for _, value in held if isinstance(value, str)]
        for pattern in filter(None, (_compiled(each, flags) for each in texts)):
            if method != "compile":
                yield Found(f"{module}:{call.lineno}", pattern, USES[method])
            elif text and pattern not in named:
                yield from (Found(f"{module}:{call.lineno}", pattern, use) for use in sorted(unknown_uses))


def _inside(name, value, depth=4):
    if isinstance(value, str | re.Pattern):
        yield name, value
    elif depth and isinstance(value, dict | list | tuple):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _inside(name, part, depth - 1)
    elif depth and type(value).__module__.partition(".")[0] in PACKAGES:
        parts = [getattr(value, "pattern", None), *getattr(value, "__dict__", {}).values()]
        yield from _inside(name, parts, depth - 1)


def _text(node, namespace):
    if isinstance(node, ast.JoinedStr):
        return "".join(_value(ast.JoinedStr([part]), namespace) or "word" for part in node.values)
    value = _value(node, namespace)
    return value if isinstance(value, str | bytes) else None


def _value(node, namespace):
    with suppress(NameError):
        return eval(
            compile(ast.fix_missing_locations(ast.Expression(node)), "<pattern>", "eval"), dict(namespace)
        )
    return None


def _compiled(text, flags):
    with suppress(re.error), warnings.catch_warnings(action="ignore"):
        return re.compile(text, flags)
    return None
