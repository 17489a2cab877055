from argparse import ArgumentParser, Namespace

from analytics.calibration import PASS, calibrate
from analytics.next_steps.choosing import next_steps
from analytics.next_steps.steps import NextStep
from analytics.panels import unsealed_before
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from judges.versions import find_judge
from studies.lifecycle import find_study
from studies.templatetags.figures import figure


class Command(CalibrantCommand):
    help = "Put a judge through the gate, on the holdout. The holdout test is logged."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("judge")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        judge = find_judge(study, args.judge)
        calibration = calibrate(study, judge)
        if unsealed := unsealed_before(study, judge.version).count():
            self.note(
                f"Holdout clusters left out, as they were unsealed before this version was made: {unsealed:,}."
            )
        result = calibration.result
        rows = [
            [
                rule["title"],
                *(figure(rule[key], "auto") for key in ("value", "bound", "threshold")),
                "yes" if rule["holds"] else "cannot tell" if rule["bound"] is None else "NO",
            ]
            for rule in result["preconditions"] + result["rules"]
        ]
        checks = table(["Check", "Value", "Bound", "Threshold", "Holds"], rows)
        deciding = result["preconditions" if calibration.decision == "inconclusive" else "rules"]
        advice = [f"{check['title']}: {check['advice']}" for check in deciding if not check["holds"]]
        parts = [result["summary"], checks, *advice, *result["cautions"], *result["skipped"]]
        if steps := next_steps(study, judge):
            parts += ["What to do next, the most promising first:", *map(_described, steps)]
        document = result | {
            "inputs": calibration.inputs,
            "next_steps": [step.model_dump() for step in steps],
        }
        return Report(document, "\n\n".join(parts), ok=calibration.decision == PASS)


def _described(step: NextStep) -> str:
    lines = [f"{step.title} ({step.promise})", step.reason, step.cost, step.command]
    return "\n  ".join(filter(None, lines))
