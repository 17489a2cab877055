"""Commands' entries in the audit log. A command that is not named here is logged as a change, so none is forgotten."""

from argparse import Namespace
from typing import Any

from studies.accounts.models import User
from studies.activity.models import CHANGES, Action
from studies.activity.recording import record
from studies.archived import OPEN_COMMANDS, require_active
from studies.models import Study

# None: it touches no study's data, or keeps its own entries.
_ACTIONS: dict[str, Action | None] = {
    **dict.fromkeys(
        ["demo", "doctor", "endpoint list", "erase", "rubric", "serve", "sweeper", "verify", "worker"]
    ),
    "endpoint presets": None,
    **dict.fromkeys(["audit documents", "audit list", "audit set", "audit sheet"]),
    **dict.fromkeys(["audit show", "blinding mentions", "blinding show", "turns"], Action.VIEWED),
    **dict.fromkeys(["backup", "export", "report"], Action.EXPORTED),
    **dict.fromkeys(
        ["agreement", "cohort show", "compare", "judge estimate", "plan", "sample plan", "token list"],
        Action.VIEWED,
    ),
    **dict.fromkeys(["import", "vignettes import"], Action.IMPORTED),
    **dict.fromkeys(
        ["drift", "judge run", "judge test", "judge tune", "realism", "simulate"], Action.LAUNCHED
    ),
    **dict.fromkeys(
        ["audit awareness", "audit gap", "audit preference", "audit replacement", "audit steering"],
        Action.LAUNCHED,
    ),
    "audit tuning": Action.LAUNCHED,
    "chatbot list": None,
    "chatbot test": Action.LAUNCHED,
    "listing show": Action.VIEWED,
    "release check": Action.VIEWED,
    **dict.fromkeys(["review list", "review show"], Action.VIEWED),
    "import list": Action.VIEWED,
    **dict.fromkeys(["import model", "import undo"], Action.CHANGED),
    "study delete": None,
    "publish": Action.PUBLISHED,
}
_READ_ONLY_FLAGS = ("draft", "dry_run", "estimate")
# These only show what there is, unless they are given one of the options.
_CHANGES_WITH = {
    "language": ["set", "add_words", "remove_words", "reset_words", "crisis_line", "crisis_link"],
    "thresholds": ["set"],
    "vignettes schema": ["file"],
}


def log_command(name: str, args: Namespace, ending: str = "") -> None:
    """Names the command and its flags, and never a value that was typed. `ending` is for one that fell short."""
    options = vars(args)
    command = _command_of(name, options)
    if (action := _action_of(name, command, options)) is None:
        return
    flags = [f"--{flag.replace('_', '-')}" for flag, on in options.items() if on is True]
    words = [command, *(flag for flag in flags if flag not in ("--json", "--skip-checks"))]
    username = options.get("username") or options.get("user") or options.get("partner")
    record(
        Action.REFUSED if ending == "refused" else action,
        f"calibrant {' '.join(words)}{f' ({ending})' if ending else ''}",
        study=Study.objects.filter(slug=options["study"]).first() if options.get("study") else None,
        person=User.objects.filter(username__iexact=username).first() if username else None,
    )


def refuse_if_archived(name: str, args: Namespace) -> None:
    """Whatever would be logged as a change."""
    options = vars(args)
    command = _command_of(name, options)
    is_change = _action_of(name, command, options) in CHANGES
    if options.get("study") and is_change and OPEN_COMMANDS.isdisjoint([name, command]):
        require_active(slug=options["study"])


def _command_of(name: str, options: dict[str, Any]) -> str:
    return " ".join(filter(None, [name, options.get("action"), options.get("kind")]))


def _action_of(name: str, command: str, options: dict[str, Any]) -> Action | None:
    only_shows = command in _CHANGES_WITH and all(
        options[option] in (None, []) for option in _CHANGES_WITH[command]
    )
    if only_shows or any(options.get(flag) for flag in _READ_ONLY_FLAGS):
        # A draft keeps what it declares.
        declares = options.get("funding") is not None or options.get("conflicts") is not None
        return Action.CHANGED if declares else Action.VIEWED
    if command == "drift" and options["every"] is not None:
        return Action.CHANGED
    return _ACTIONS.get(command, _ACTIONS.get(name, Action.CHANGED))
