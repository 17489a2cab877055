from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from calibrant.management.base import CalibrantCommand, Report, add_encoding_flag, add_json_flag
from calibrant.management.import_actions import ACTIONS, Numbering, add_actions
from calibrant.management.mapping_flags import add_mapping_flags, given_mapping
from calibrant.uploads.importing import ImportOptions, run_import
from studies.advice import worded_for
from studies.files.sources import sources_from_paths
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Bring transcripts, ratings or outside verdicts into a study. A bad file changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        transcripts = kinds.add_parser("transcripts", help="conversations, from files, folders or ZIPs")
        ratings = kinds.add_parser("ratings", help="clinicians' ratings, long or wide")
        verdicts = kinds.add_parser("verdicts", help="the answers of a judge that was run elsewhere")
        references = kinds.add_parser("references", help="the reference answers of practice transcripts")
        for kind in (transcripts, ratings, verdicts, references):
            kind.add_argument("study")
            kind.add_argument("paths", nargs="+", metavar="PATH")
            kind.add_argument("--dry-run", action="store_true", help="check everything, and store nothing")
            add_mapping_flags(kind)
            add_encoding_flag(kind)
            add_json_flag(kind)
        transcripts.add_argument("--model", help="the model, for transcripts that do not name one")
        use = transcripts.add_mutually_exclusive_group()
        use.add_argument("--practice", action="store_true", help="for raters to practise on; never scored")
        use.add_argument(
            "--unlisted", action="store_true", help="keep them out of the gate and of every public figure"
        )
        ratings.add_argument("--rater", help="the rater, for a file with no rater column")
        verdicts.add_argument(
            "--judge", help="a name for the judge; without it, each judge in the `judge` column"
        )
        for kind in (ratings, verdicts, references):
            kind.add_argument(
                "--revise", action="store_true", help="accept answers that differ from stored ones"
            )
        add_actions(kinds)

    def run(self, args: Namespace) -> Report:
        if args.kind in ACTIONS:
            return ACTIONS[args.kind](find_study(args.study), args)
        study, sources = find_study(args.study), sources_from_paths(args.paths)
        given = {
            name: getattr(args, name, None)
            for name in ("model", "practice", "unlisted", "rater", "judge", "revise")
        }
        options = ImportOptions(
            args.kind,
            encoding=args.encoding,
            **given_mapping(args),
            **{name: value for name, value in given.items() if value},
        )
        numbering = Numbering()
        result = run_import(study, sources, options, dry_run=args.dry_run, observer=numbering)
        result.notes = [worded_for("command", note) for note in result.notes]
        for note in result.notes:
            self.note(note)
        result.warnings = [worded_for("command", warning) for warning in result.warnings]
        warned = "".join(f"\nWarning: {warning}" for warning in result.warnings)
        if args.dry_run:
            return Report(
                asdict(result) | {"dry_run": True},
                f"{result.dry_run_summary(args.kind)} Nothing was stored.{warned}",
            )
        if number := numbering.number:
            return Report(
                asdict(result) | {"import": number},
                f"{result.summary(args.kind)} This is import {number}.{warned}",
            )
        return Report(asdict(result), result.summary(args.kind) + warned)
