from argparse import ArgumentParser, Namespace

from analytics.correction.drawing import draw_random_sample, still_to_rate
from analytics.correction.plan import CorrectionPlan, PlanOptions
from analytics.correction.planning import plan_correction
from analytics.severities import in_words
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from judges.versions import find_judge
from studies.lifecycle import find_study
from studies.templatetags.figures import figure


class Command(CalibrantCommand):
    help = (
        "Plan or draw the random sample of ratings that corrects a judge's scores. Neither is a holdout test."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        plan = actions.add_parser("plan", help="say how many ratings and hours it takes, and what is left")
        draw = actions.add_parser("draw", help="draw it, or top it up, and assign it; this cannot be undone")
        for action in (plan, draw):
            action.add_argument("study")
            action.add_argument("judge")
            amount = action.add_mutually_exclusive_group()
            amount.add_argument(
                "--precision",
                type=float,
                metavar="POINTS",
                help="half the width wanted of each 95%% interval (default: the smallest sample that will do)",
            )
            amount.add_argument(
                "--size", type=int, metavar="N", help="vignettes for each configuration, 30 or more"
            )
            action.add_argument(
                "--configuration",
                action="append",
                default=[],
                metavar="NAME",
                help="a contender; repeat it for more (default: those with a sample, or else all)",
            )
            action.add_argument("--top", type=int, metavar="N", help="the judge's best N are contenders")
            action.add_argument(
                "--minutes", type=float, help="for one rating (default: the panel's median, or 10)"
            )
            add_json_flag(action)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        judge = find_judge(study, args.judge)
        options = PlanOptions(args.precision, args.size, args.configuration, args.top, args.minutes)
        if args.action == "plan":
            plan = plan_correction(study, judge, options)
            return Report(plan.model_dump() | {"to_rate": still_to_rate(study)}, _in_words(plan))
        drawn = draw_random_sample(study, judge, options)
        document = {
            "round": drawn.round and drawn.round.pk,
            "assigned": bool(drawn.round and drawn.round.assigned_at),
            "unfilled": drawn.unfilled,
            "to_rate": still_to_rate(study),
            "plan": drawn.plan.model_dump(),
        }
        return Report(document, f"{drawn.summary}\n{drawn.plan.summary}")


def _in_words(plan: CorrectionPlan) -> str:
    headings = ["Configuration", "Vignettes", "Sample", "Drawn", "Rated", "Ratings to go", "Hours"]
    rows = [
        [
            row.configuration,
            *(
                figure(count, "count")
                for count in (row.vignettes, row.size, row.drawn, row.rated, row.ratings)
            ),
            f"{row.hours:,.1f}",
            *(figure(margin, "score") for margin in (row.margin, row.risk_margin)),
            row.judge_worth,
            row.note or ("" if row.size else "Not a contender."),
        ]
        for row in plan.configurations
    ]
    listed = table([*headings, "Overall ±", "Risk ±", "Judge's worth", ""], rows)
    unrated = [each for each in plan.unrated if each.missing]
    notes = [f"Unrated so far, by severity: {in_words(unrated)}."] if unrated else []
    return "\n".join([f"{plan.summary}\n\n{listed}\n", *notes, *plan.notes]).strip()
