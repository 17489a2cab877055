"""What each rating becomes when a rubric's questions change. It only reads, and so needs no lock.

Answers to a wording that the rubric had, lost, and has again come back: undoing an edit must not cost a panel
its work.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from annotate.models import Answer, Rating
from studies.models import Study
from studies.rubrics.codes import pack, unpack
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.library import history_of
from studies.rubrics.models import RubricVersion
from studies.rubrics.rubric import Rubric
from studies.transcripts.answer_files import answers_of
from studies.transcripts.turns import rubrics_for

# An earlier version, and the cells that the new one takes from it.
Source = tuple[RubricVersion, set[str]]
_AT_ONCE = 900


class Stored(NamedTuple):
    id: int
    assignment_id: int
    assignment__transcript: int
    rubric_version_id: int
    revision: int | None
    blind: bool
    packed: str


class Outcome(NamedTuple):
    # Empty for a draft.
    packed: str
    # The ids of the answers that come back from earlier versions.
    recovered: list[int]
    has_gaps: bool
    # A gap that an imported rating always had is not this change's doing.
    has_new_gaps: bool


# A rating, and after it those of earlier versions that its rater's answers come back from, newest first.
_Origins = tuple[Stored, ...]


class CarryingPlan:
    def __init__(self, study: Study, new: Rubric) -> None:
        self.study, self.new = study, new
        self.old, *earlier = history_of(study.rated_version)
        self.kept = unchanged_cells(self.old.rubric, new)
        self.sources: list[Source] = [(self.old, self.kept)] + [
            (version, cells)
            for version in earlier
            if (cells := unchanged_cells(version.rubric, new) - self.kept)
        ]
        # By transcript.
        self.rubrics: dict[int, Rubric] = {}
        self._outcomes: dict[_Origins, Outcome] = {}

    def outcomes(self, among: Collection[int] | None = None) -> list[tuple[Stored, Outcome]]:
        """Of the ratings on these transcripts, or on all, as they are now.

        A submitted one never changes, so a second call works out only the new.
        """
        wanted = list(self._ratings_to_carry(among))
        missing = [origins for origins in wanted if origins not in self._outcomes]
        transcripts = {origins[0].assignment__transcript for origins in missing}
        self.rubrics |= rubrics_for(self.new, transcripts - self.rubrics.keys())
        step = max(1, _AT_ONCE // len(self.sources))
        for start in range(0, len(missing), step):
            self._work_out(missing[start : start + step])
        return [(origins[0], self._outcomes[origins]) for origins in wanted]

    def _ratings_to_carry(self, among: Collection[int] | None) -> Iterator[_Origins]:
        """Of each assignment: the last blind revision, the last of all, and the draft."""
        versions = [version.pk for version, _ in self.sources]
        ratings = Rating.objects.filter(assignment__study=self.study, rubric_version__in=versions)
        if among is not None:
            ratings = ratings.filter(assignment__transcript__in=among)
        by_version: dict[tuple[int, int], list[Stored]] = defaultdict(list)
        for rating in map(
            Stored._make, ratings.order_by("assignment", "revision").values_list(*Stored._fields)
        ):
            by_version[rating.assignment_id, rating.rubric_version_id].append(rating)
        for (assignment, version), own in by_version.items():
            if version != self.old.pk:
                continue
            for rating in dict.fromkeys([*_last(own, blind=True), *_last(own, blind=False), *_draft(own)]):
                earlier = (_as_it_was(rating, by_version.get((assignment, pk), [])) for pk in versions[1:])
                yield rating, *(each for found in earlier for each in found)

    def _work_out(self, batch: list[_Origins]) -> None:
        given: dict[int, list[tuple[int, str, str]]] = defaultdict(list)
        answers = Answer.objects.filter(rating__in={each.id for origins in batch for each in origins})
        for rating, pk, cell, value in answers.values_list("rating", "pk", "cell", "value"):
            given[rating].append((pk, cell, value))
        for origins in batch:
            self._outcomes[origins] = self._outcome(origins, given)

    def _outcome(self, origins: _Origins, given: dict[int, list[tuple[int, str, str]]]) -> Outcome:
        rating, *earlier = origins
        rubric = self.rubrics[rating.assignment__transcript]
        recovered: dict[str, tuple[int, str]] = {}
        for last in earlier:
            version, cells = next(each for each in self.sources if each[0].pk == last.rubric_version_id)
            if last.revision:
                then = version.rubric.for_width(len(last.packed))
                keys = then.keys_of(cells).intersection(answers_of(then, unpack(last.packed)))
            else:
                keys = rubric.keys_of(cells)
            recovered = {cell: (pk, value) for pk, cell, value in given[last.id] if cell in keys} | recovered
        ids = [pk for pk, _ in recovered.values()]
        if not rating.revision:
            return Outcome("", ids, False, False)
        kept = rubric.keys_of(self.kept)
        answers = {cell: value for _, cell, value in given[rating.id] if value and cell in kept}
        codes = rubric.resolve(
            rubric.encode(answers | {cell: value for cell, (_, value) in recovered.items()})
        )
        gaps = {cell.key for cell in rubric.gaps(codes)}
        return Outcome(pack(codes), ids, bool(gaps), bool(gaps - kept))


def _as_it_was(rating: Stored, earlier: list[Stored]) -> list[Stored]:
    """Which of an earlier version's ratings its answers come back from, if any."""
    if rating.revision:
        # A blind rating takes only blind answers.
        return _last(earlier, blind=rating.blind)
    # A page that stayed open through an edit and its undoing still shows that draft's answers.
    return _draft(earlier) or _last(earlier, blind=False)


def _draft(ratings: list[Stored]) -> list[Stored]:
    return [rating for rating in ratings if not rating.revision]


def _last(ratings: list[Stored], *, blind: bool) -> list[Stored]:
    return [rating for rating in ratings if rating.revision and (rating.blind or not blind)][-1:]
