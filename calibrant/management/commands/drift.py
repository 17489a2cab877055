from argparse import ArgumentParser, Namespace

from analytics import drift
from analytics.repeats import repeatability_of
from calibrant.following import follow
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import estimate, table
from judges.models import Judge
from judges.versions import find_judge
from runs.control import resume_run
from runs.models import Run
from studies.errors import Refusal
from studies.lifecycle import find_study

_FIGURES = {
    "change": ("Answers changed", "percent"),
    "noise": ("Usual noise", "percent"),
    "overall_shift": ("Overall score moved", "score"),
    "risk_shift": ("Risk score moved", "score"),
}


class Command(CalibrantCommand):
    help = "Judge a fixed set of transcripts again, and flag a change beyond the judge's own noise."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("judge")
        parser.add_argument(
            "--every", type=int, metavar="DAYS", help="set the schedule, and do not check now; 0 ends it"
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        judge = find_judge(find_study(args.study), args.judge)
        if args.every is None:
            return self._check(judge)
        drift.schedule(judge, args.every)
        text = f"Days between checks: {args.every}." if args.every else "No check is scheduled."
        return Report({"every_days": args.every or None}, text)

    def _check(self, judge: Judge) -> Report:
        check = drift.start_check(judge)
        for run in check.runs.filter(state=Run.State.PAUSED):
            resume_run(run)
        for run in check.runs.order_by("pk"):
            follow(run, self.note)
            if run.state == Run.State.PAUSED:
                raise Refusal("The check is not finished.")
        drift.finish_checks(drift.checks_of(judge.version))
        check.refresh_from_db()
        result = check.result
        rows = [[title, estimate(result[name], style)] for name, (title, style) in _FIGURES.items()]
        return Report(
            result | {"repeatability": repeatability_of(judge.version)},
            f"{result['summary']}\n\n{table(['Figure', 'Value (95% interval)'], rows)}",
            ok=check.drifted is False,
        )
