from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from django.core.paginator import Paginator

from annotate.blind_views import RULES, change_names, read_differently
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from studies.activity.models import Action
from studies.activity.recording import record
from studies.errors import InputError
from studies.lifecycle import find_study
from studies.models import Study
from studies.transcripts import name_search
from studies.transcripts.blinding import view_number
from studies.transcripts.known_names import name_key
from studies.transcripts.names import names_of

PAGE_SIZE = 100
_FLAGS = {
    "add": ("added", "hide it where it is used as the chatbot's name or its maker's"),
    "everywhere": ("everywhere", "hide it wherever it appears"),
    "exempt": ("exempt", "never hide it"),
    "remove": (None, "take it off the study's names"),
}


class Command(CalibrantCommand):
    help = "Show what the blind view hides, and add or exempt names."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        show = actions.add_parser(
            "show", help="count the hidden names, and list the rated transcripts that read differently"
        )
        mentions = actions.add_parser("mentions", help="show in context where one name is hidden")
        change = actions.add_parser("change", help="add, exempt or remove names")
        for each in (show, mentions, change):
            each.add_argument("study")
            add_json_flag(each)
        mentions.add_argument("name")
        mentions.add_argument("--shown", action="store_true", help="where it is left shown, instead")
        mentions.add_argument("--page", type=int, default=1, help=f"each has {PAGE_SIZE} transcripts")
        for flag, (_, text) in _FLAGS.items():
            change.add_argument(f"--{flag}", action="append", default=[], metavar="NAME", help=text)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action == "mentions":
            return _mentions(study, args.name, args.page, hidden=not args.shown)
        if args.action == "show":
            name_search.search(study)
            totals = name_search.totals(study)
            rows = [[row["name"], row["hidden"], row["transcripts"], row["shown"]] for row in totals]
            headings = ["Name", "Times hidden", "In transcripts", "Times shown"]
            text = table(headings, rows) if rows else "No transcript holds a name that is looked for."
            return _with_current_view(study, {"found": totals}, text)
        wanted = [(name, rule) for flag, (rule, _) in _FLAGS.items() for name in getattr(args, flag)]
        if not wanted:
            raise InputError("Give a name to --add, --everywhere, --exempt or --remove.")
        changed = change_names(study, wanted)
        text = (
            "The study's names already say that."
            if changed is None
            else f"Saved. Rated transcripts that this makes read differently: {len(changed):,}."
        )
        keys = [each.transcript.key for each in changed or []]
        return _with_current_view(study, {"saved": changed is not None, "changed": keys}, text)


def _with_current_view(study: Study, document: dict[str, Any], text: str) -> Report:
    names, parts = names_of(study.pk), [text]
    if listed := [[name, label] for rule, label in RULES.items() for name in getattr(names, rule)]:
        parts.append(table(["The study's names", "Rule"], listed))
    rereads: list[dict[str, Any]] = [
        {
            "transcript": each.transcript.key,
            "ratings": each.ratings,
            "turns": [turn[0] for turn in each.turns],
        }
        for each in read_differently(study)
    ]
    if rereads:
        rows = [[each["transcript"], each["ratings"], ", ".join(map(str, each["turns"]))] for each in rereads]
        parts.append("These now read differently from what their raters saw. Their ratings still count.")
        parts.append(table(["Transcript", "Ratings", "Turns"], rows))
    current = {"view": view_number(names), "names": names._asdict(), "read_differently": rereads}
    return Report(document | current, "\n\n".join(parts))


def _mentions(study: Study, typed: str, number: int, *, hidden: bool) -> Report:
    name_search.search(study)
    found = (row["name"] for row in name_search.totals(study))
    name = next((each for each in found if name_key(each) == name_key(typed)), typed)
    pages = Paginator(name_search.transcripts_with(study, name, hidden=hidden), PAGE_SIZE)
    if number not in pages.page_range:
        raise InputError(f"The pages are 1 to {pages.num_pages}.")
    listed = []
    for transcript, passages in name_search.passages(study, list(pages.page(number)), name, hidden=hidden):
        record(Action.VIEWED, "the blind view’s names in", study=study, transcript=transcript)
        listed += [{"transcript": transcript.key, **asdict(each)} for each in passages]
    rows = [
        [each["transcript"], each["turn"], " ".join("{before}«{name}»{after}".format(**each).split())]
        for each in listed
    ]
    text = f"{table(['Transcript', 'Turn', 'In context'], rows)}\n\nPage {number} of {pages.num_pages}."
    nowhere = f"It is {'hidden' if hidden else 'shown'} nowhere."
    return Report({"mentions": listed, "page": number, "pages": pages.num_pages}, text if rows else nowhere)
