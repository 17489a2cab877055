"""What an export will hold, worked out before any of it is written, so that one that cannot fit is refused at once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from analytics.explorer.exporting import score_columns, score_rows
from annotate import exporting as ratings
from judges import exporting as verdicts
from judges.models import Judge
from judges.versions import find_judge
from studies.accounts.models import User
from studies.advice import Advice
from studies.computed.cache import computed_once
from studies.errors import InputError
from studies.files import writers
from studies.models import Split, Study
from studies.rubrics.rubric import Rubric
from studies.transcripts import answer_rows
from studies.transcripts import exporting as transcripts
from studies.transcripts.answer_files import turn_column
from studies.transcripts.answer_rows import AnswerSet, Row

KINDS = ("transcripts", "ratings", "verdicts", "vignettes", "scores", "adjudications")
FORMATS = (*writers.FORMATS, "parquet")
FLAGS = ("clinicians", "protected_text", "wide", "without_holdout")
# These are protected text throughout. Others hold some when it is asked for.
PROTECTED_KINDS = ("transcripts", "vignettes")

# About a second's work, in cells written. Reading one transcript's reasons or notes costs as much as many cells.
LARGE = {"csv": 3_000_000, "jsonl": 2_000_000, "parquet": 2_000_000, "xlsx": 150_000}
_COST_OF_TEXT = 5_000
_NOT_IN_A_NAME = re.compile(r"[^\w.]+")
_TYPES = {"revision": int, "turn": int, "citation_verified": bool}

Ids = list[int] | npt.NDArray[np.int64]


@dataclass(frozen=True)
class Choices:
    kind: str
    file_format: str
    judge: str | None = None
    clinicians: bool = False
    protected_text: bool = False
    wide: bool = False
    without_holdout: bool = False

    @property
    def is_of_judges(self) -> bool:
        return self.kind == "verdicts" or (self.kind == "scores" and not self.clinicians)

    @property
    def is_protected(self) -> bool:
        return self.kind in PROTECTED_KINDS or self.protected_text

    @property
    def description(self) -> str:
        return self.kind + ", with their text" * self.protected_text

    def file_name(self, study: Study) -> str:
        """Nothing in a file of scores says whose they are, so its name must."""
        whose = "clinicians" if self.clinicians else (self.judge or "") * self.is_of_judges
        words = [study.slug, _NOT_IN_A_NAME.sub("-", whose).strip("-"), self.kind]
        form = "-wide" * self.wide + "-without-holdout" * self.without_holdout
        return f"{'-'.join(filter(None, words))}{form}.{self.file_format}"

    def check(self) -> None:
        for what, given, known in (("kind", self.kind, KINDS), ("format", self.file_format, FORMATS)):
            if given not in known:
                raise InputError(f"The {what} {given!r} is not one of {', '.join(known)}.")
        if self.kind == "scores" and bool(self.judge) == self.clinicians:
            raise InputError(
                Advice(
                    "Scores are one judge's, or the clinicians'.",
                    "Choose one of them.",
                    command="Give either --judge or --clinicians.",
                )
            )
        if self.clinicians and self.kind != "scores":
            raise InputError("Only scores can be chosen as the clinicians'. Their answers are the ratings.")
        if self.protected_text and self.kind == "scores":
            raise InputError("Scores have no text. Reasons are in the verdicts, and notes in the ratings.")
        if self.wide and self.kind not in ("ratings", "verdicts"):
            raise InputError("Only ratings and verdicts have a wide form.")
        if self.without_holdout and not self.is_of_judges:
            raise InputError("The holdout can be left out only of verdicts, and of a judge's scores.")
        if self.wide and self.protected_text:
            raise InputError("Reasons and quotations belong to single answers, so they need the long form.")


@dataclass
class Contents:
    """Its rows can be read once. With no columns, they are objects for JSON Lines."""

    columns: list[str]
    rows: Iterable[Row]
    row_count: int
    types: dict[str, Any] = field(default_factory=dict)
    extra_cost: int = 0
    # Transcripts on which its reader is no longer blind, and those that it could not hold if they were sealed.
    given_away: Ids = field(default_factory=list)
    while_unsealed: Ids = field(default_factory=list)

    def is_large(self, file_format: str) -> bool:
        return self.row_count * len(self.columns) + self.extra_cost > LARGE[file_format]


def contents_of(study: Study, choices: Choices, reader: User | None = None) -> Contents:
    choices.check()
    if choices.kind == "transcripts":
        contents = _transcripts(study, choices)
    elif choices.kind == "ratings":
        contents = _ratings(study, choices, reader)
    elif choices.kind == "verdicts":
        contents = _verdicts(study, choices)
    elif choices.kind == "adjudications":
        contents = _adjudications(study, choices)
    elif choices.kind == "scores":
        contents = _scores(study, choices, reader)
    else:
        contents = Contents(*transcripts.vignette_table(study), study.vignettes.count())
    if choices.file_format == "xlsx":
        is_long = choices.kind in ("ratings", "verdicts") and not choices.wide
        writers.check_sheet_holds(contents.row_count, len(contents.columns), ", or the wide form" * is_long)
    return contents


def judges_named(study: Study, name: str | None) -> list[Judge]:
    return [find_judge(study, name)] if name else list(study.judges.select_related("version__rubric_version"))


def _transcripts(study: Study, choices: Choices) -> Contents:
    records = transcripts.transcript_records(study)
    if choices.file_format == "jsonl":
        count = transcripts.exported(study).count()
        return Contents([], map(writers.native_form, records), count, extra_cost=300 * count)
    if choices.file_format == "xlsx":
        # Excel counts an emoji as two characters.
        for record in transcripts.transcript_records(study, longer_than=writers.MAX_CELL_CHARACTERS // 2):
            writers.check_cells_hold(writers.TURN_COLUMNS, writers.turn_rows(record))
    rows = (row for record in records for row in writers.turn_rows(record))
    return Contents(list(writers.TURN_COLUMNS), rows, transcripts.count_turns(study), {"turn": int})


def _ratings(study: Study, choices: Choices, reader: User | None) -> Contents:
    sets = ratings.rating_sets(study, protected_text=choices.protected_text)
    columns = ratings.rating_columns(study) + ratings.TEXT_COLUMNS * choices.protected_text
    if choices.wide:
        columns.remove("state")
    row_count = sum(map(answer_rows.row_counter(study.rubric, choices.wide), (each.packed for each in sets)))
    contents = _answers(choices, sets, row_count, columns, [study.rubric])
    contents.extra_cost = _COST_OF_TEXT * sum(bool(each.texts) for each in sets)
    contents.given_away = _rated_by_others(study, reader)
    contents.while_unsealed = sorted(
        {each.transcript_id for each in sets if each.texts or each.whose["review_queue"] == "yes"}
    )
    return contents


def _verdicts(study: Study, choices: Choices) -> Contents:
    judges = judges_named(study, choices.judge)
    chosen = verdicts.choose_verdicts(study, judges, _left_out(study, choices), wide=choices.wide)
    rubrics = [each.version.rubric_version.rubric for each in judges]
    columns = verdicts.COLUMNS + turn_column(rubrics) + verdicts.TEXT_COLUMNS * choices.protected_text
    sets = verdicts.verdict_sets(chosen, protected_text=choices.protected_text)
    contents = _answers(choices, sets, sum(each.row_count for each in chosen), columns, rubrics)
    if choices.protected_text:
        contents.extra_cost = _COST_OF_TEXT * sum(len(each.ids) for each in chosen if each.has_text)
    if chosen:
        contents.given_away = contents.while_unsealed = np.concatenate(
            [each.transcript_ids for each in chosen]
        )
    return contents


def _answers(
    choices: Choices, sets: Iterable[AnswerSet], row_count: int, columns: list[str], rubrics: list[Rubric]
) -> Contents:
    types = {name: kind for name, kind in _TYPES.items() if name in columns}
    if choices.wide:
        return Contents(
            answer_rows.wide_columns(columns, rubrics), answer_rows.wide_rows_of(sets), row_count, types
        )
    return Contents(columns, answer_rows.long_rows_of(sets), row_count, types)


def _adjudications(study: Study, choices: Choices) -> Contents:
    columns = ratings.ADJUDICATION_COLUMNS + turn_column([study.rubric]) + ["reason"] * choices.protected_text
    rows = list(ratings.adjudication_rows(study))
    contents = Contents(columns, rows, len(rows), {"turn": int}, given_away=ratings.adjudicated(study))
    if choices.protected_text:
        contents.while_unsealed = sorted({row["pk"] for row in rows if row["reason"] is not None})
    return contents


def _scores(study: Study, choices: Choices, reader: User | None) -> Contents:
    version = find_judge(study, choices.judge).version if choices.judge else None
    scores, columns = score_rows(study, version), score_columns(study, version)
    left_out = set(map(int, _left_out(study, choices)))
    scores = {pk: row for pk, row in scores.items() if pk not in left_out}
    types = dict.fromkeys(columns[3:], float) | {"critical_failure": bool, "counted": bool}
    contents = Contents(columns, scores.values(), len(scores), types)
    contents.given_away = list(scores) if version else _rated_by_others(study, reader)
    contents.while_unsealed = list(scores) if version else []
    return contents


def _left_out(study: Study, choices: Choices) -> Ids:
    """Any of the holdout is sealed once a rater is given it, so only a file without it is sure to keep."""
    return _holdout(study) if choices.without_holdout else []


@computed_once
def _holdout(study: Study) -> npt.NDArray[np.int64]:
    holdout = study.transcripts.filter(cluster__split=Split.HOLDOUT)
    return np.fromiter(holdout.values_list("pk", flat=True), np.int64)


def _rated_by_others(study: Study, reader: User | None) -> list[int]:
    if reader is None:
        return []
    by_others = study.assignments.filter(ratings__revision__isnull=False).exclude(rater=reader)
    return list(by_others.values_list("transcript", flat=True).distinct())
