"""Unpacks a snapshot's details: each configuration's slices, and the differences between configurations."""

from itertools import combinations

from pydantic import Field

from analytics.scoring.answers import SCORES
from analytics.scoring.figures import RankingDetails, Scores, SliceFigures
from analytics.scoring.slices import FACTORS, MIN_VIGNETTES
from analytics.stats.contrasts import difference
from analytics.stats.corrected import NOT_CORRECTED
from analytics.stats.differences import NONE_IN_COMMON
from analytics.stats.estimate import Estimate, Statistic, statistic
from analytics.turns.figures import TurnCurves
from analytics.turns.tables import TurnDifference, turn_differences
from leaderboard.content import Row, heading
from leaderboard.models import Snapshot
from leaderboard.overlap import NOT_KEPT, may_overlap_partly
from studies.errors import InputError

MAX_COMPARED = 4
SUPPRESSED = f"Suppressed: fewer than {MIN_VIGNETTES} vignettes."


class Slice(Scores):
    """A configuration's scores within one group of vignettes. They are never corrected."""

    key: str
    configuration: str
    factor: str = Field(json_schema_extra={"enum": list(FACTORS)})
    label: str
    wording: str = Field(description="The label as the pages show it.")
    suppressed: bool = Field(
        description=f"It has fewer than {MIN_VIGNETTES} vignettes, so its values are null."
    )
    corrected: bool = Field(
        default=False, description="Always false: in a corrected snapshot, it is the judge's own."
    )


class Difference(Scores):
    """The first's score less the second's: if `paired`, over the `n` vignettes that have that score for both.

    Between corrected scores it is their plain difference, never `paired`, and `shared_vignettes` were rated for both.
    """

    first: str
    second: str
    paired: bool
    shared_vignettes: int
    turns: list[TurnDifference] = []


def row_of(snapshot: Snapshot, key: str) -> Row | None:
    return next((row for row in snapshot.results.rows if row.key == key), None)


def slices_of(snapshot: Snapshot, row: Row) -> list[Slice]:
    slices, place = snapshot.result_details.slices, snapshot.result_details.keys.index(row.key)
    return [
        Slice(
            key=row.key,
            configuration=row.configuration,
            factor=group.factor,
            label=group.label,
            wording=group.wording or heading(group.label),
            overall=_unpack(overall),
            risk=_unpack(risk),
            suppressed=len(overall) == 1,
        )
        for group, overall, risk in zip(
            slices.groups, slices.scores.overall[place], slices.scores.risk[place], strict=True
        )
    ]


def curves_of(snapshot: Snapshot, row: Row) -> TurnCurves | None:
    details = snapshot.result_details
    return details.turns.curves[details.keys.index(row.key)] if details.turns else None


def _unpack(figures: SliceFigures) -> Statistic:
    return statistic(Estimate.missing(SUPPRESSED, *figures) if len(figures) == 1 else Estimate(*figures))


def compared_rows(snapshot: Snapshot, keys: list[str]) -> list[Row]:
    keys = list(dict.fromkeys(filter(None, keys)))
    if len(keys) > MAX_COMPARED:
        raise InputError(f"Compare up to {MAX_COMPARED} configurations at a time; {len(keys)} were chosen.")
    rows = [row for key in keys if (row := row_of(snapshot, key))]
    if len(rows) < len(keys):
        raise InputError("One of the chosen configurations is not in this snapshot.")
    return rows


def differences(snapshot: Snapshot, rows: list[Row]) -> list[Difference]:
    """One for each two of the rows."""
    details, compared, corrected = snapshot.result_details, [], bool(snapshot.results.correction)
    for first, second in combinations(rows, 2):
        shared = details.in_common(first.key, second.key)
        gaps = {score: statistic(_gap(details, first, second, score)) for score in SCORES}
        if corrected:
            lacking = (score for score in SCORES if None in (first[score].value, second[score].value))
            gaps |= {score: statistic(Estimate.missing(NOT_CORRECTED)) for score in lacking}
        compared.append(
            Difference(
                first=first.key,
                second=second.key,
                shared_vignettes=shared,
                paired=shared > 0 and not corrected,
                turns=_turn_gaps(details, first, second),
                **gaps,
            )
        )
    return compared


def _turn_gaps(details: RankingDetails, first: Row, second: Row) -> list[TurnDifference]:
    if not (details.turns and first.turns and second.turns):
        return []
    return turn_differences(first.turns, second.turns, details.turns, details.place_of(first.key, second.key))


def _gap(details: RankingDetails, first: Row, second: Row, score: str) -> Estimate:
    later, earlier = details.place_of(first.key, second.key)
    shared, error = details.shared[later][earlier], details.errors[score][later][earlier]
    fewer = min(first[score].n, second[score].n)
    if details.overlaps is None:
        if may_overlap_partly(first, second, score, shared):
            return Estimate.missing(NOT_KEPT)
    elif shared and fewer and (overlaps := details.overlaps[score]).gaps:
        if not (both := overlaps.shared[later][earlier]):
            return Estimate.missing(NONE_IN_COMMON)
        if both < max(first[score].n, second[score].n):
            sign = 1 if details.keys[later] == first.key else -1
            return difference(sign * overlaps.gaps[later][earlier], error, both)
    return difference((first[score].value or 0) - (second[score].value or 0), error, fewer)
