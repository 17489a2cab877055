from argparse import ArgumentParser, Namespace

from analytics.tuning import compare, find_version, named_versions
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import estimate, table
from judges.juries.describing import cross_validation_note
from studies.lifecycle import find_study

_FIGURES = {
    "failure_recall": ("Risk failures found", "percent"),
    "kappa": ("Kappa with clinicians", "coefficient"),
    "exact_with_consensus": ("Exact with consensus", "percent"),
}


class Command(CalibrantCommand):
    help = "Compare two judge versions on the tuning split, with paired intervals. It is not a holdout test."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        for name in ("first", "second"):
            parser.add_argument(name, help="JUDGE, or JUDGE@ and the first 8 characters of a version's hash")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        first, second = (find_version(named_versions(study), token) for token in (args.first, args.second))
        result = compare(study, first, second)
        for named in (first, second):
            if named.version.is_cross_validated:
                self.note(cross_validation_note(named.label))
        rows = [
            [title, *(estimate(result[name][side], style) for side in ("first", "second", "difference"))]
            for name, (title, style) in _FIGURES.items()
        ]
        figures = table(["Figure", first.label, second.label, "Second less first"], rows)
        caveat = (
            result["kappa"]["difference"]["reason"] or "A difference is clear when its interval leaves out 0."
        )
        return Report(
            result, f"Tuning transcripts judged by both: {result['transcripts']:,}. {caveat}\n\n{figures}"
        )
