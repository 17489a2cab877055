import sys
from argparse import ArgumentParser, Namespace

from django.db.models import QuerySet

from analytics.explorer.matching import selected_transcripts
from analytics.explorer.selection import Selection
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from leaderboard.listing.changing import change_listing, effects_of
from leaderboard.listing.effects import Effects
from leaderboard.listing.holdings import holdings_of
from studies.errors import InputError, Refusal
from studies.files.notes import listed, quoted
from studies.lifecycle import find_study
from studies.models import Study
from studies.transcripts.configurations import find_configuration
from studies.transcripts.models import Transcript


class Command(CalibrantCommand):
    help = (
        "Choose which transcripts the gate and the leaderboard rest on. It first says what a change would do."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        show = actions.add_parser("show", help="count the unlisted, by configuration and by import")
        add = actions.add_parser("list", help="let them into the gate and the next leaderboard")
        remove = actions.add_parser("unlist", help="keep them out of the gate and of every public figure")
        for action in (show, add, remove):
            action.add_argument("study")
        for action in (add, remove):
            which = action.add_mutually_exclusive_group(required=True)
            which.add_argument("--configuration", metavar="NAME", help="all of its transcripts")
            which.add_argument("--import", dest="added", metavar="ID", help="as `listing show` numbers it")
            which.add_argument("--transcript", action="append", metavar="ID", help="may be repeated")
            action.add_argument("--reason", default="", help="for the public")
            action.add_argument(
                "--dry-run", action="store_true", help="say what it would do, and change nothing"
            )
            action.add_argument("--yes", action="store_true", help="go ahead without asking")
        for action in (show, add, remove):
            add_json_flag(action)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action == "show":
            return _show(study)
        chosen, unlisted = _chosen(study, args), args.action == "unlist"
        effects = effects_of(study, chosen, unlisted=unlisted)
        said = "\n".join(
            [f"{effects.verb}ing {effects.what}:", *(f"- {each}" for each in effects.sentences())]
        )
        if args.dry_run:
            return Report(_document(effects) | {"dry_run": True}, f"{said}\nNothing was changed.")
        self.note(said)
        effects.check_reason(args.reason)
        if not (args.yes or self._agrees()):
            raise Refusal("Nothing was changed. To go ahead, add --yes.")
        done = change_listing(study, chosen, unlisted=unlisted, reason=args.reason)
        return Report(_document(done), f"{done.verb}ed {done.what}.")

    def _agrees(self) -> bool:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        self.stderr.write("Go ahead? [y/N] ", style_func=str, ending="")
        self.stderr.flush()
        return sys.stdin.readline().strip().lower() in ("y", "yes")


def _chosen(study: Study, args: Namespace) -> QuerySet[Transcript]:
    if args.configuration is not None:
        return study.transcripts.filter(configuration=find_configuration(study, args.configuration))
    if args.added is not None:
        known = [each.selection.added for each in holdings_of(study)[1]]
        if args.added not in known:
            raise InputError(
                f"The study has no import {quoted(args.added)} (imports: {listed(known) or 'none'})."
            )
        return selected_transcripts(study, Selection(added=args.added))
    chosen = study.transcripts.benchmark().filter(key__in=args.transcript)
    if unknown := sorted(set(args.transcript) - set(chosen.values_list("key", flat=True))):
        raise InputError(f"The study has no transcript {listed(unknown)}.")
    return chosen


def _document(effects: Effects) -> dict[str, object]:
    return {
        "transcripts": effects.count,
        "unlisted": effects.unlisted,
        "lapsed_passes": effects.lapsed,
        "needs_reason": effects.needs_reason,
        "effects": effects.sentences(),
    }


def _show(study: Study) -> Report:
    configurations, imports = holdings_of(study)
    parts = {
        "configurations": (
            ["configuration", "listed", "unlisted"],
            [[each.name, each.listed, each.unlisted] for each in configurations],
        ),
        "imports": (
            ["id", "imported", "listed", "unlisted"],
            [[each.selection.added, each.name, each.listed, each.unlisted] for each in imports],
        ),
    }
    text = "\n\n".join(table(list(map(str.capitalize, keys)), rows) for keys, rows in parts.values() if rows)
    return Report(
        {name: [dict(zip(keys, row, strict=True)) for row in rows] for name, (keys, rows) in parts.items()},
        text or "The study has no transcripts.",
    )
