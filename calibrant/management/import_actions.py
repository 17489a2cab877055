"""What `import` does to transcripts that are already stored: list their imports, undo one, or give a model."""

from argparse import Namespace
from typing import Any

from annotate.given_models import NAMES, give_model
from calibrant.lifecycle.undoing import undo_import
from calibrant.management.base import Report, add_json_flag
from calibrant.uploads.importing import ImportObserver
from studies.models import Study
from studies.transcripts.imports import find_import, imports_of


class Numbering(ImportObserver):
    number: int | None = None

    def numbered(self, number: int | None) -> None:
        self.number = number


def add_actions(kinds: Any) -> None:
    listing = kinds.add_parser("list", help="the imports of transcripts, with their numbers")
    undo = kinds.add_parser("undo", help="delete an import of transcripts that nobody has rated or judged")
    model = kinds.add_parser("model", help="give a model to transcripts that came without one")
    for action in (listing, undo, model):
        action.add_argument("study")
        add_json_flag(action)
    undo.add_argument(
        "number", metavar="ID", help="the number that `import transcripts` or `import list` gave"
    )
    model.add_argument("model")
    model.add_argument("--import", dest="number", default="", metavar="ID", help="only those of this import")
    model.add_argument(
        "--transcript", action="append", default=[], metavar="ID", help="only this one; may be repeated"
    )
    for name in NAMES[1:]:
        model.add_argument(f"--{name}", default="", help=f"the configuration's {name}")


def _list(study: Study, args: Namespace) -> Report:
    imports = imports_of(study)
    rows = [
        {
            "id": each.id,
            "at": each.at.isoformat(timespec="seconds"),
            "transcripts": each.count,
            "without_model": each.without_model,
            "first_transcript": each.first_key,
            "practice": each.is_practice,
        }
        for each in imports
    ]
    lines = [
        f"{each.id}: {each.at:%Y-%m-%d %H:%M} UTC, {each.count:,} {'practice ' * each.is_practice}transcripts "
        f"from {each.first_key!r} on, {each.without_model:,} with no model"
        for each in imports
    ]
    return Report({"imports": rows}, "\n".join(lines) or "No transcripts have been imported.")


def _undo(study: Study, args: Namespace) -> Report:
    taken = find_import(study, args.number)
    undo_import(study, taken)
    return Report(
        {"removed": taken.count}, f"Import {taken.id} is undone. Transcripts deleted: {taken.count:,}."
    )


def _model(study: Study, args: Namespace) -> Report:
    given = give_model(study, args.number, args.transcript, **{name: getattr(args, name) for name in NAMES})
    document = {"configuration": given.configuration.name, "changed": given.count, "reread": given.reread}
    return Report(document, given.summary)


ACTIONS = {"list": _list, "undo": _undo, "model": _model}
