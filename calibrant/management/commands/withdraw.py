from argparse import ArgumentParser, Namespace

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from leaderboard.snapshots import summary
from leaderboard.statements import find_snapshot, withdraw
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Take a snapshot's results down for good, and say why in their place."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("snapshot", type=int)
        parser.add_argument("--reason", required=True, help="shown to the snapshot's readers")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        snapshot = find_snapshot(find_study(args.study), args.snapshot)
        withdraw(snapshot, args.reason)
        return Report(summary(snapshot).model_dump(), f"Snapshot {snapshot.pk} is withdrawn.")
