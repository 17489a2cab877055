from argparse import ArgumentParser, Namespace

from analytics.turns.tables import Group, groups_of, in_words
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from judges.versions import find_judge
from leaderboard.turn_drafts import TurnRow, turn_draft
from studies.lifecycle import find_study


class Command(CalibrantCommand):
    help = (
        "Show how soon each configuration asks about risk, refers and does harm. "
        "It publishes nothing, and is not a holdout test."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        scorer = parser.add_mutually_exclusive_group(required=True)
        scorer.add_argument("--judge", help="from this judge's verdicts")
        scorer.add_argument("--clinicians", action="store_true", help="from the clinicians' ratings")
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        draft = turn_draft(study, None if args.clinicians else find_judge(study, args.judge))
        tables = [_as_text(group, draft.rows) for group in groups_of([row.turns for row in draft.rows])]
        unanswered = sum(row.turns.unanswered for row in draft.rows)
        notes = [f"Conversations that lack an answer, and are left out: {unanswered:,}."] * bool(unanswered)
        return Report(draft.model_dump(), "\n\n".join([*tables, *draft.notes, *notes]))


def _as_text(group: Group, rows: list[TurnRow]) -> str:
    cells = [
        [
            row.configuration,
            f"{group.lines[0].statistics[at].n:,}",
            *(in_words(line.statistics[at], line.style) for line in group.lines),
        ]
        for at, row in enumerate(rows)
    ]
    headings = ["Configuration", "Conversations", *(line.title for line in group.lines)]
    return f"{group.title} ({'validated' if group.validated else 'not validated'})\n{table(headings, cells)}"
