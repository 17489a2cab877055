from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from simulation.models import Cohort
from simulation.vignettes.cohorts import DEFAULT_SIZE, draw_cohort, freeze_cohort
from studies.errors import InputError
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Draw, inspect or freeze the vignettes that every configuration will meet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        draw = actions.add_parser("draw", help="draw with strata; it can be drawn again until it is frozen")
        show = actions.add_parser("show", help="show its balance")
        freeze = actions.add_parser("freeze", help="fix it for good")
        for action in (draw, show, freeze):
            action.add_argument("study")
            add_json_flag(action)
        draw.add_argument(
            "--size", type=int, default=DEFAULT_SIZE, metavar="N", help="vignettes (default: %(default)s)"
        )
        draw.add_argument("--seed", type=int, metavar="S", help="default: a secret random one")

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action == "draw":
            draw_cohort(study, args.size, args.seed)
        elif args.action == "freeze":
            freeze_cohort(study)
        if not (cohort := Cohort.objects.filter(study=study).first()):
            raise InputError(f"The study has no cohort. Draw one: calibrant cohort draw {study.slug}")
        size = cohort.members.count()
        rows = [
            [
                share["trait"],
                share["value"],
                share["count"],
                f"{share['of_cohort']:.1%}",
                f"{share['of_pool']:.1%}",
            ]
            for share in cohort.balance
        ]
        state = "frozen" if cohort.frozen_at else f"not frozen. Next: calibrant cohort freeze {study.slug}"
        shown = "" if args.action == "freeze" else table(["", "", "Count", "Cohort", "Pool"], rows) + "\n\n"
        return Report(
            {
                "size": size,
                "hash": cohort.hash,
                "frozen": bool(cohort.frozen_at),
                "balance": cohort.balance,
            },
            f"{shown}Cohort {cohort.hash[:12]}, of {size:,} vignettes, is {state}",
        )
