"""Answers to a wording that a rubric had, lost, and has again. Undoing an edit must not cost a panel its work."""

from annotate.models import Answer, Rating
from studies.rubrics.codes import unpack
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.library import history_of
from studies.rubrics.models import RubricVersion
from studies.transcripts.answer_files import answers_of


class Recovery:
    def __init__(self, old: RubricVersion, new: RubricVersion, kept: set[str]) -> None:
        self.sources = [
            (version, cells)
            for version in history_of(old)[1:]
            if (cells := unchanged_cells(version.rubric, new.rubric) - kept)
        ]

    def answers_for(self, rating: Rating) -> list[Answer]:
        """The rater's last submitted answer to each such question. A blind rating takes only blind ones."""
        found: dict[str, Answer] = {}
        for version, cells in self.sources:
            earlier = rating.assignment.ratings.filter(rubric_version=version, revision__isnull=False)
            if rating.revision and rating.blind:
                earlier = earlier.filter(blind=True)
            if last := earlier.order_by("revision").last():
                rubric = version.rubric.for_width(len(last.packed))
                counted = rubric.keys_of(cells).intersection(answers_of(rubric, unpack(last.packed)))
                found = {answer.cell: answer for answer in last.answers.filter(cell__in=counted)} | found
        return list(found.values())
