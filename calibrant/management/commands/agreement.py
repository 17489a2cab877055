from argparse import ArgumentParser, Namespace
from typing import Any

from analytics.agreement import study_agreement
from analytics.panels import SPLITS
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import estimate, table
from judges.versions import find_judge
from studies.lifecycle import find_study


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
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        report = study_agreement(study, find_judge(study, args.judge) if args.judge else None, args.split)
        return Report(report, _as_text(report))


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
    pooled = [
        [name, estimate(statistic, style), statistic["reason"] or ""] for name, statistic, style in figures
    ]
    items = [
        [key, estimate(item["alpha"]), estimate(item["exact"], "percent")]
        for key, item in report["items"].items()
    ]
    return "\n\n".join(
        [
            f"Rated transcripts: {report['transcripts']:,} (split: {report['split']}).",
            table(["Figure", "Value (95% interval)", ""], pooled),
            table(["Item, among clinicians", "Alpha", "Exact"], items),
        ]
    )
