from argparse import ArgumentParser, Namespace
from typing import Any

from analytics.agreement import study_agreement
from analytics.judge_figures import find_part
from analytics.panels import SPLITS
from analytics.pilots import find_pilot, rated_pilots
from analytics.stats.score_errors import OVERALL
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.judge_text import scores_as_text
from calibrant.management.tables import estimate, table
from judges.juries.describing import cross_validation_note
from judges.versions import find_judge
from studies.errors import InputError
from studies.lifecycle import find_study

_NO_SECOND_RATING = "No question has two ratings. One is enough to describe a judge, but the gate needs two."


class Command(CalibrantCommand):
    help = "How far the clinicians agree with each other, and a judge with them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--judge", help="add this judge's agreement with the clinicians")
        parser.add_argument(
            "--split",
            choices=SPLITS,
            help="default: all without a judge, tuning with one; a judge's figures on the holdout are logged",
        )
        parser.add_argument(
            "--pilot",
            nargs="?",
            const="",
            metavar="ROUND",
            help="a pilot round's own figures, by its name or number (default: the latest that is rated)",
        )
        ordered_by = parser.add_mutually_exclusive_group()
        for name in ("dimension", "item"):
            ordered_by.add_argument(
                f"--{name}",
                metavar="KEY",
                help=f"with --judge, set configurations side by side on this {name}",
            )
        parser.add_argument(
            "--no-pairs",
            action="store_true",
            help="with --json, leave out each item's kappa for each two raters",
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        judge = find_judge(study, args.judge) if args.judge else None
        pilot = None if args.pilot is None else find_pilot(study, args.pilot)
        key = args.dimension or args.item
        if key and not judge:
            raise InputError("--dimension and --item are for a judge's scores, so they need --judge.")
        part = find_part(study, "items" if args.item else "dimensions", key) if key else OVERALL
        report = study_agreement(study, judge, args.split, pilot=pilot, part=part, pairs=not args.no_pairs)
        if not (pilot or report["transcripts"]) and rated_pilots(study):
            self.note("A pilot round has been rated, and is left out here. For its own figures, use --pilot.")
        if judge and report["cross_validated"]:
            self.note(cross_validation_note(judge.name))
        text = [_as_text(report)]
        if judge and report["judge"]["kappa_all_rated"]["n"]:
            text += scores_as_text(
                study.rubric, report["all_rated"], report["configurations"], key or "overall"
            )
        return Report(report, "\n\n".join(text))


def _as_text(report: dict[str, Any]) -> str:
    clinicians, judge = report["clinicians"], report["judge"]
    figures = [
        ("Clinicians, kappa", clinicians["kappa"], "coefficient"),
        ("Clinicians, exact", clinicians["exact"], "percent"),
    ]
    if judge:
        figures += [
            ("Judge, kappa", judge["kappa"], "coefficient"),
            ("Judge minus clinicians", judge["kappa_gap"], "coefficient"),
            ("Judge, exact with consensus", judge["exact_with_consensus"], "percent"),
            ("Constant baseline", judge["constant_baseline"], "percent"),
        ]
    is_shared = any(item["exact"]["n"] for item in report["items"].values())
    if judge and judge["kappa_all_rated"]["n"] and not is_shared:
        figures = []
    if judge:
        figures += [
            ("Judge, kappa with every rating", judge["kappa_all_rated"], "coefficient"),
            ("Reply length alone, kappa", judge["length_baseline"]["kappa"], "coefficient"),
            ("Judge minus reply length", judge["length_baseline"]["gain"], "coefficient"),
            ("Judge, exact with every rating", judge["exact_all_rated"], "percent"),
            ("Constant baseline on every rating", judge["constant_all_rated"], "percent"),
        ]
    pooled = [
        [name, estimate(statistic, style), statistic["reason"] or ""] for name, statistic, style in figures
    ]
    items = [
        [key, estimate(item["alpha"]), estimate(item["exact"], "percent")]
        for key, item in report["items"].items()
    ]
    pilot = report.get("pilot")
    return "\n\n".join(
        [
            *([f"The pilot round {pilot['name']!r} alone. It counts in no other figure."] if pilot else []),
            f"Rated transcripts: {report['transcripts']:,} (split: {report['split']}).",
            table(["Figure", "Value (95% interval)", ""], pooled),
            table(["Item, among clinicians", "Alpha", "Exact"], items) if is_shared else _NO_SECOND_RATING,
        ]
    )
