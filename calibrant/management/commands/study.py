from argparse import ArgumentParser, Namespace

from analytics.holdout_tests import open_holdout
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from studies.lifecycle import DEFAULT_HOLDOUT, create_study, find_study
from studies.rubrics.library import BUILTIN, read_rubric_source


class Command(CalibrantCommand):
    help = "Create a study, or unseal its holdout."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="start a study")
        opening = actions.add_parser(
            "unseal", help="show verdicts on the rated holdout; later judge versions then need fresh clusters"
        )
        for action in (create, opening):
            action.add_argument("study", help="its short name, as used in addresses")
            add_json_flag(action)
        create.add_argument("--rubric", required=True, help=f"a YAML file, or one of: {', '.join(BUILTIN)}")
        create.add_argument("--title", default="", help="the name that pages show")
        create.add_argument(
            "--holdout", type=float, default=DEFAULT_HOLDOUT, help="the share kept for the gate (default 0.5)"
        )
        create.add_argument(
            "--language", default="en", help="of its conversations, such as pt-br (default en)"
        )
        create.add_argument("--seed", type=int, help="fixes the split (default: a secret random one)")

    def run(self, args: Namespace) -> Report:
        if args.action == "unseal":
            clusters = open_holdout(find_study(args.study), actor=None)
            return Report({"unsealed": clusters}, f"Holdout clusters unsealed: {clusters}.")
        source = read_rubric_source(args.rubric)
        study = create_study(
            args.study,
            source,
            args.rubric,
            title=args.title,
            holdout=args.holdout,
            seed=args.seed,
            language=args.language,
        )
        return Report(
            {
                "study": study.slug,
                "rubric_version": study.rubric_version.hash,
                "holdout": study.holdout_share,
            },
            f"Created {study.slug}. Next: calibrant import transcripts {study.slug} PATH",
        )
