from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from studies.errors import InputError
from studies.lifecycle import DEFAULT_HOLDOUT, create_study, find_study
from studies.models import Study
from studies.rubrics.library import NAMES, read_rubric_source


class Command(CalibrantCommand):
    help = "Create, copy, archive or delete a study, or unseal its holdout."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="start a study")
        opening = actions.add_parser(
            "unseal", help="show verdicts on the rated holdout; later judge versions then need fresh clusters"
        )
        copy = actions.add_parser("copy", help="start its next edition, with its ratings, split and judges")
        archive = actions.add_parser("archive", help="make it read-only, and pause its runs")
        unarchive = actions.add_parser("unarchive", help="let it be changed again")
        delete = actions.add_parser("delete", help="delete one that has published nothing")
        for action in (create, opening, copy, archive, unarchive, delete):
            action.add_argument("study", help="its short name, as used in addresses")
            add_json_flag(action)
        create.add_argument("--rubric", required=True, help=f"a YAML file, or one of: {', '.join(NAMES)}")
        create.add_argument("--title", default="", help="the name that pages show")
        create.add_argument(
            "--holdout", type=float, default=DEFAULT_HOLDOUT, help="the share kept for the gate (default 0.5)"
        )
        create.add_argument(
            "--language", default="en", help="of its conversations, such as pt-br (default en)"
        )
        create.add_argument("--seed", type=int, help="fixes the split (default: a secret random one)")
        copy.add_argument("new", help="the short name of the new edition")
        copy.add_argument("--title", default="", help="the name that pages show")
        copy.add_argument(
            "--keep-cohort", action="store_true", help="play the same vignettes, with a new patient model"
        )
        delete.add_argument(
            "--yes", action="store_true", help="confirm, if it holds work done in the browser or paid replies"
        )

    def run(self, args: Namespace) -> Report:
        if args.action in _ACTIONS:
            return _ACTIONS[args.action](find_study(args.study), args)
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
            f"Created {study.slug}. Next: calibrant import transcripts {study.slug} PATH\n"
            f"Or, to simulate them: calibrant vignettes generate {study.slug}",
        )


# Each action imports what it needs. Together they load most of Calibrant, which `create` would wait for.
def _unseal(study: Study, args: Namespace) -> Report:
    from analytics.holdout_tests import open_holdout

    clusters = open_holdout(study, actor=None)
    return Report({"unsealed": clusters}, f"Holdout clusters unsealed: {clusters}.")


def _copy(study: Study, args: Namespace) -> Report:
    from calibrant.lifecycle.copying import contents_of, copy_study, summary_of

    made = copy_study(study, args.new, title=args.title, keep_cohort=args.keep_cohort)
    return Report({"study": made.slug, "edition": made.edition} | contents_of(made), summary_of(made, study))


def _archive(study: Study, args: Namespace) -> Report:
    from calibrant.lifecycle.archiving import archive_study, interruptions_of

    interruptions = interruptions_of(study)
    archive_study(study)
    text = " ".join([f"{study.slug} is archived. Its public pages stay.", *interruptions])
    return Report({"study": study.slug, "archived": True}, text)


def _unarchive(study: Study, args: Namespace) -> Report:
    from calibrant.lifecycle.archiving import unarchive_study

    unarchive_study(study)
    return Report(
        {"study": study.slug, "archived": False},
        f"{study.slug} is active. Runs that were paused stay paused.",
    )


def _delete(study: Study, args: Namespace) -> Report:
    from calibrant.lifecycle.deleting import delete_study, irreplaceable_work, require_deletable

    require_deletable(study)
    if not args.yes and (work := irreplaceable_work(study)):
        raise InputError(
            f"{study.slug} holds work that no file can bring back. {' '.join(work)} Add --yes to delete it."
        )
    left = delete_study(study)
    return Report({"study": study.slug, "deleted": True}, f"{study.slug} is deleted. {left}")


_ACTIONS = {"unseal": _unseal, "copy": _copy, "archive": _archive, "unarchive": _unarchive, "delete": _delete}
