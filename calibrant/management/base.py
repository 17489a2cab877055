"""What Calibrant's commands share: `--json`, exit statuses that mean the same everywhere, and the audit log."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.core.management.base import BaseCommand
from django.db import DatabaseError

from calibrant.management.activity import log_command, refuse_if_archived
from calibrant.operations.disk import DISK_FULL, is_disk_full
from studies.advice import worded_for
from studies.errors import InputError, Refusal

ANSWER_IS_NO = 1
BAD_INPUT = 2


@dataclass(frozen=True)
class Report:
    document: dict[str, Any]
    text: str
    ok: bool = True


def add_encoding_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="", metavar="NAME", help="of the text files, such as gbk (default: detect it)"
    )


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document on standard output")


class CalibrantCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def run(self, args: Namespace) -> Report | None:
        raise NotImplementedError

    def note(self, text: str) -> None:
        self.stderr.write(worded_for("command", text), style_func=str)

    def handle(self, *_: Any, **options: Any) -> None:
        as_json = options.get("json", False)
        try:
            _require_text(options)
            report = self._run_and_log(Namespace(**options))
        except Exception as error:
            is_worded = isinstance(error, InputError | Refusal)
            if not is_worded and not is_disk_full(error):
                raise
            message = worded_for("command", error) if is_worded else DISK_FULL
            if as_json:
                self.stdout.write(json.dumps({"error": message}))
            self.note(message)
            sys.exit(ANSWER_IS_NO if isinstance(error, Refusal) else BAD_INPUT)
        if report:
            self.stdout.write(
                json.dumps(report.document, indent=2, allow_nan=False) if as_json else report.text
            )
            if not report.ok:
                sys.exit(ANSWER_IS_NO)

    def _run_and_log(self, args: Namespace) -> Report | None:
        refuse_if_archived(self._name, args)
        try:
            report = self.run(args)
        except InputError:
            raise
        except BaseException as error:
            # It may have done part of its work.
            with suppress(DatabaseError):
                log_command(self._name, args, "refused" if isinstance(error, Refusal) else "unfinished")
            raise
        try:
            log_command(self._name, args)
        except DatabaseError as error:
            # The work is done, and a backup is most wanted when the database can take no more.
            cause = "the disk is full" if is_disk_full(error) else str(error).partition("\n")[0]
            self.note(f"This was done, but could not be entered in the audit log: {cause}.")
        return report

    @property
    def _name(self) -> str:
        return type(self).__module__.rpartition(".")[2]


def _require_text(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if isinstance(value, str) and any("\ud800" <= character <= "\udfff" for character in value):
            raise InputError(f"The {name} is not valid UTF-8 text.")
