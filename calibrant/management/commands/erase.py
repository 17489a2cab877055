from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.privacy.anonymising import anonymise
from calibrant.privacy.erasure import erase_transcripts, reach_of_erasure
from studies.accounts.members import find_user
from studies.accounts.rater_names import namesakes_of
from studies.errors import InputError
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Erase transcripts' text, or anonymise a rater. No figure or snapshot changes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        transcripts = kinds.add_parser("transcripts", help="erase their text, and all that may quote it")
        transcripts.add_argument("study")
        transcripts.add_argument("ids", nargs="+", metavar="ID")
        rater = kinds.add_parser("rater", help="close and rename an account, in every study")
        rater.add_argument("username")
        for kind in (transcripts, rater):
            kind.add_argument("--yes", action="store_true", help="confirm, since this cannot be undone")
            add_json_flag(kind)

    def run(self, args: Namespace) -> Report:
        if not args.yes:
            raise InputError("This cannot be undone. Add --yes to go ahead.")
        reminder = "Backups and exports made before now still hold what was removed."
        if args.kind == "rater":
            user = find_user(args.username)
            namesakes = namesakes_of(user)
            anonymise(user)
            if namesakes:
                self.note(
                    f"Other studies' files gave the same name to these, which stay: {', '.join(namesakes)}."
                )
            return Report({"anonymised": 1}, f"The account is anonymised and closed. {reminder}")
        study = find_study(args.study)
        reach = reach_of_erasure(study, args.ids)
        count = erase_transcripts(study, args.ids)
        if reach:
            self.note(reach)
        return Report({"erased": count}, f"Transcripts erased: {count}. {reminder}")
