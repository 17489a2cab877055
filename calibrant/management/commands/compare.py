from argparse import ArgumentParser, Namespace

from analytics.all_judges import all_judges
from analytics.judge_tables import MEASURES
from analytics.tuning import compare, compared_figures, find_version, named_versions
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.judge_text import every_judge_as_text
from calibrant.management.tables import estimate, table
from judges.juries.describing import cross_validation_note
from studies.errors import InputError
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = (
        "Compare two judge versions on the tuning split, with paired intervals or, with none named, "
        "every judge in use. It is not a holdout test."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        for name in ("first", "second"):
            parser.add_argument(
                name, nargs="?", help="JUDGE, or JUDGE@ and the first 8 characters of a version's hash"
            )
        parser.add_argument(
            "--measure",
            choices=MEASURES,
            help="with no judge named, what the table of items shows (default: kappa)",
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.first is None:
            found = all_judges(study)
            return Report(found, every_judge_as_text(study.rubric, found, MEASURES[args.measure or "kappa"]))
        if args.second is None:
            raise InputError("Name two judges to compare them, or none to see every judge.")
        if args.measure:
            raise InputError("--measure is for the table of every judge, so name no judge with it.")
        first, second = (find_version(named_versions(study), token) for token in (args.first, args.second))
        result = compare(study, first, second)
        for named in (first, second):
            if named.version.is_cross_validated:
                self.note(cross_validation_note(named.label))
        shown = compared_figures(result)
        rows = [
            [title, *(estimate(pair[side], style) for side in ("first", "second", "difference"))]
            for title, pair, style in shown["figures"]
        ]
        figures = table(["Figure", first.label, second.label, "Second less first"], rows)
        caveat = (
            shown["kappa"]["difference"]["reason"] or "A difference is clear when its interval leaves out 0."
        )
        return Report(
            result, f"Tuning transcripts judged by both: {result['transcripts']:,}. {caveat}\n\n{figures}"
        )
