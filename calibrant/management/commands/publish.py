from argparse import ArgumentParser, Namespace

from django.urls import reverse

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.ranking_table import ranking_table
from judges.versions import find_judge
from leaderboard.partners import find_partner
from leaderboard.publish import check_choices, draft, publish, rankings_for
from leaderboard.shortfall import Shortfall, shortfall_of
from leaderboard.snapshots import document
from leaderboard.statements import declare
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = "Publish a study's leaderboard as a snapshot that never changes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        scorer = parser.add_mutually_exclusive_group(required=True)
        scorer.add_argument("--judge", help="publish this judge's scores")
        scorer.add_argument("--clinicians", action="store_true", help="publish the clinicians' own scores")
        parser.add_argument(
            "--corrected",
            action="store_true",
            help="correct the judge's scores by a random sample of ratings",
        )
        parser.add_argument(
            "--random-sample",
            action="store_true",
            help="with --corrected: declare that the imported ratings are a random sample, and use them",
        )
        parser.add_argument(
            "--provisional", metavar="REASON", help="publish unvalidated, and tell the public why"
        )
        parser.add_argument(
            "--partner", metavar="USER", help="for this partner alone, with their private rows"
        )
        parser.add_argument(
            "--draft", action="store_true", help="show what would go out, and publish nothing"
        )
        parser.add_argument("--funding", help="declare who paid; kept for later snapshots")
        parser.add_argument("--conflicts", help="declare conflicts of interest; kept for later snapshots")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        judge = None if args.clinicians else find_judge(study, args.judge)
        partner = find_partner(study, args.partner) if args.partner is not None else None
        correction = {"corrected": args.corrected, "random_sample": args.random_sample}
        check_choices(judge, **correction)
        if args.funding is not None or args.conflicts is not None:
            declare(study, funding=args.funding, conflicts=args.conflicts)
        if args.draft:
            board = document(draft(study, judge, partner, **correction))
            heading = "This is a draft. Nothing was published."
            warnings = self._warn(shortfall_of(study, judge, partner, board.rows))
        else:
            rankings = rankings_for(study, judge, partner, **correction)
            warnings = self._warn(shortfall_of(study, judge, partner, rankings.rows))
            snapshot = publish(study, judge, args.provisional, partner=partner, rankings=rankings)
            where = reverse("partner" if partner else "leaderboard", args=[study.slug])
            board = document(snapshot)
            heading = f"Snapshot {snapshot.pk} is published as {snapshot.standing.label}, at {where}"
            if warnings:
                self.note(f"To take it down: calibrant withdraw {study.slug} {snapshot.pk} --reason REASON")
        text = "\n\n".join([heading, ranking_table(board), *board.objections, *board.limits])
        return Report(board.as_json() | {"warnings": warnings}, text)

    def _warn(self, shortfall: Shortfall | None) -> list[str]:
        if not shortfall:
            return []
        self.note(f"Warning: {' '.join(shortfall.warnings)}")
        if judge := shortfall.judge:
            self.note(
                f"Import {'its members’' if judge.version.is_jury else 'its'} verdicts on the rest, and then publish."
                if shortfall.needs_import
                else f"Run the rest, and then publish: calibrant judge run {judge.study.slug} {judge.name}"
            )
        return shortfall.warnings
