from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from analytics.releases import files
from analytics.releases.checking import check_release
from analytics.releases.results import DEFAULT_MARGIN, ReleaseCheck
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from calibrant.operations.writing import written_whole
from judges.versions import find_judge
from studies.errors import InputError
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Check whether a candidate is worse than its baseline. It publishes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        check = actions.add_parser(
            "check", help="compare the two on their shared vignettes; exit 0 only on a pass"
        )
        check.add_argument("study")
        check.add_argument("--judge", required=True, help="whose verdicts to compare")
        for name in ("baseline", "candidate"):
            check.add_argument(
                f"--{name}",
                required=True,
                metavar="NAME",
                help="a configuration, or a model that has only one",
            )
        check.add_argument(
            "--margin",
            type=float,
            default=DEFAULT_MARGIN,
            help="the fall, in points, that is accepted (default: 3)",
        )
        check.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
        check.add_argument("--markdown", type=Path, metavar="FILE", help="write Markdown")
        check.add_argument(
            "--protected-text",
            action="store_true",
            help="put the judge's reasons and quotations in those files",
        )
        add_json_flag(check)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        judge = find_judge(study, args.judge)
        if args.junit and args.markdown and args.junit.resolve() == args.markdown.resolve():
            raise InputError("--junit and --markdown name the same file.")
        wanted = [(args.junit, files.junit), (args.markdown, files.markdown)]
        with ExitStack() as stack:
            # Opened first, so that a bad path costs no holdout test and leaves neither file.
            streams = [(stack.enter_context(written_whole(path)), write) for path, write in wanted if path]
            check = check_release(study, judge, args.baseline, args.candidate, args.margin, with_reasons=True)
            for stream, write in streams:
                stream.write(write(check, args.protected_text).encode())
                stream.flush()
        return Report(check.model_dump(), _as_text(check), ok=check.verdict == "pass")


def _as_text(check: ReleaseCheck) -> str:
    parts = [
        "\n".join([f"{check.verdict.capitalize()}.", *map(files.one_line, files.opening(check))]),
        table(["Rule", "Result", "Detail"], [[rule.title, rule.outcome, rule.text] for rule in check.rules]),
    ]
    if check.moved_items:
        parts.append(table(files.MOVED_HEADINGS, list(map(files.moved_row, check.moved_items))))
    if check.turns:
        parts.append(table(files.TURN_HEADINGS, list(map(files.turn_row, check.turns))))
    parts += files.listed_failures(check, protected_text=True)
    return "\n\n".join([*parts, *map(files.one_line, check.notes)])
