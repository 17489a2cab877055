from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from django.db import transaction

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from calibrant.workers import embedded_worker
from runs.control import cancel_run
from runs.endpoints import set_limits
from runs.engine.dispatch import wait_for
from runs.models import Endpoint
from runs.status import status_of
from simulation.chatbots.definitions import chatbots, define_chatbot, delete_chatbot, find_chatbot, uses_of
from simulation.chatbots.testing import result_of, start_test
from simulation.conversations.grid import parse_grid
from studies.errors import InputError
from studies.files.notes import listed
from studies.files.sources import Source
from studies.files.text import read_text

_LIMITS = {
    "max_concurrency": "calls at once",
    "requests_per_minute": "calls a minute",
    "timeout_seconds": "for one call",
}


class Command(CalibrantCommand):
    help = "List, add, test or delete chatbots that are behind their own HTTP APIs, or set their limits."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="show the chatbots and their limits")
        add = actions.add_parser(
            "add", help="define a grid's chatbots, so that studies' admins can choose them"
        )
        test = actions.add_parser("test", help="hold one short conversation; exits with 1 on a fault")
        limits = actions.add_parser("limits", help="set limits that hold over all workers; 0 lifts one")
        delete = actions.add_parser("delete", help="delete one that no configuration has")
        for action in (listing, add, test, limits, delete):
            add_json_flag(action)
        add.add_argument("grid", type=Path, help="a YAML file whose models have `http`")
        test.add_argument("chatbot", help="an id from `chatbot list`, or a grid file")
        for action in (add, test):
            action.add_argument("--model", metavar="NAME", help="only the grid's model of this name")
            action.add_argument("--release", help="only the grid's model of this release")
        for action in (limits, delete):
            action.add_argument("id", type=int, help="as `chatbot list` shows it")
        for name, meaning in _LIMITS.items():
            limits.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=meaning)

    def run(self, args: Namespace) -> Report:
        if args.action == "test":
            is_id = args.chatbot.isdecimal() and len(args.chatbot) < 18
            return self._test(find_chatbot(int(args.chatbot))) if is_id else self._test_from_grid(args)
        if args.action == "add":
            _define_from(args.grid, args)
        elif args.action == "delete":
            delete_chatbot(find_chatbot(args.id))
        elif args.action == "limits":
            _set_limits(find_chatbot(args.id), args)
        return _listing()

    def _test_from_grid(self, args: Namespace) -> Report:
        """A definition that is only being tried out is not left for admins to choose."""
        with transaction.atomic():
            known = set(chatbots())
            chatbot, *others = _define_from(Path(args.chatbot), args)
            if others:
                raise InputError("The grid has more than one chatbot. Choose with --model or --release.")
        try:
            return self._test(chatbot)
        finally:
            if chatbot not in known and not uses_of(chatbot):
                delete_chatbot(chatbot)

    def _test(self, chatbot: Endpoint) -> Report:
        with embedded_worker():
            run, told = start_test(chatbot), {""}
            try:
                for progress in wait_for(run):
                    if (status := status_of(run, progress)).waiting_notice and status.headline not in told:
                        told.add(status.headline)
                        self.note(status.waiting_notice)
            except KeyboardInterrupt:
                cancel_run(run)
        run.refresh_from_db()
        result = result_of(run, chatbot)
        lines = [
            f"Sent:  {' '.join(each.message.split())}\nReply: {_printable(each.reply)} ({each.seconds:.1f} s)"
            for each in result.exchanges
        ]
        lines += [f"Warning: {warning}" for warning in result.warnings]
        lines += [f"Failed: {_printable(problem)}" for problem in result.problems] or [
            "Every message was answered."
        ]
        return Report(asdict(result), "\n\n".join(lines), result.ok)


@transaction.atomic
def _define_from(path: Path, args: Namespace) -> set[Endpoint]:
    models = [
        model for model in parse_grid(read_text(Source.from_path(path)), str(path)).models if model.http
    ]
    if not models:
        raise InputError(f"{path}: no model in it has `http`.")
    if defined := {
        define_chatbot(model.model, model.http)
        for model in models
        if model.http and args.model in (None, model.model) and args.release in (None, model.release)
    }:
        return defined
    names = listed(f"{model.model} {model.release}".rstrip() for model in models)
    raise InputError(f"{path}: it has no such chatbot, only {names}.")


def _set_limits(chatbot: Endpoint, args: Namespace) -> None:
    most, a_minute, timeout = (
        getattr(chatbot if getattr(args, name) is None else args, name) for name in _LIMITS
    )
    set_limits(
        chatbot, max_concurrency=most or None, requests_per_minute=a_minute or None, timeout_seconds=timeout
    )


def _listing() -> Report:
    described = [
        {"id": each.pk, "name": each.chatbot_name, "http": each.http, "uses": uses_of(each)}
        | {name: getattr(each, name) for name in _LIMITS}
        for each in chatbots()
    ]
    rows = [
        [each.pk, each.chatbot_name, each.base_url, *(getattr(each, name) or "-" for name in _LIMITS)]
        for each in chatbots()
    ]
    head = ["Id", "Chatbot", "Address", "At once", "A minute", "Timeout"]
    text = table(head, rows) if rows else "There are no chatbots. `calibrant chatbot add` adds one."
    return Report({"chatbots": described}, text)


def _printable(text: str) -> str:
    """A chatbot's words must not drive the terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
