import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from calibrant.management.base import CalibrantCommand
from calibrant.operations.writing import written_whole
from calibrant.uploads.export_contents import FLAGS, FORMATS, KINDS
from calibrant.uploads.exporting import export
from studies.errors import InputError
from studies.files.writers import TEXT_FORMATS
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Write a study's data to a file, or to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("study")
        parser.add_argument("--format", choices=FORMATS, help="default: the output's extension, or jsonl")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--judge", help="for verdicts and scores: this judge's alone")
        parser.add_argument("--clinicians", action="store_true", help="for scores: the clinicians'")
        parser.add_argument("--wide", action="store_true", help="for ratings and verdicts: a column per cell")
        parser.add_argument(
            "--protected-text",
            action="store_true",
            help="for ratings, verdicts and adjudications: add reasons, quotations and notes",
        )
        parser.add_argument(
            "--without-holdout",
            action="store_true",
            help="for verdicts and a judge's scores: leave it all out",
        )

    def run(self, args: Namespace) -> None:
        study = find_study(args.study)
        extension = args.output.suffix.lower().lstrip(".") if args.output else ""
        file_format = args.format or (extension if extension in FORMATS else "jsonl")
        if file_format not in TEXT_FORMATS and not args.output and sys.stdout.isatty():
            what = "A workbook" if file_format == "xlsx" else "Parquet"
            raise InputError(f"{what} cannot be shown in a terminal. Name a file with -o.")
        with written_whole(args.output) if args.output else _printed_whole() as stream:
            choices = {name: getattr(args, name) for name in ("judge", *FLAGS)}
            # Before the rows are printed, since their reader may not stay to the end.
            for note in export(study, args.kind, file_format, stream, **choices):
                self.note(note)


@contextmanager
def _printed_whole() -> Iterator[BinaryIO]:
    """Made in full first, so that an error prints no half of a file."""
    with tempfile.TemporaryFile() as whole:
        yield whole
        whole.seek(0)
        shutil.copyfileobj(whole, sys.stdout.buffer)
        sys.stdout.buffer.flush()
