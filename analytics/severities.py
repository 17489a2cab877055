"""How serious a transcript's risk is, told without its verdict, for counting those that have none."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from annotate.effective_ratings import effective_ratings
from judges.models import JudgeVersion
from runs.models import Run, WorkItem
from studies.models import Study
from studies.rubrics.codes import unpack_rows
from studies.rubrics.rubric import Rubric
from studies.transcripts.models import Purpose, Transcript
from studies.transcripts.sealing import sealed_transcripts

UNKNOWN = -1
# For a rubric with no severity item, the words that vignettes use.
_USUAL_LEVELS = {key: key.capitalize() for key in ("none", "low", "high", "imminent")}


class MissingAtSeverity(BaseModel):
    severity: str | None = Field(description="Null where it is not known.")
    title: str
    high_risk: bool = Field(description="It is in the upper half of the scale.")
    missing: int
    of: int


@dataclass(frozen=True)
class SeverityScale:
    """A level is a position among `titles`, from no risk to the gravest, or UNKNOWN."""

    titles: dict[str, str]

    @classmethod
    def of(cls, rubric: Rubric) -> Self:
        if not rubric.severity_item:
            return cls(_USUAL_LEVELS)
        return cls(
            {option.key: option.title for option in rubric.cells_of[rubric.severity_item][0].scale.options}
        )

    def level_of(self, risks: Mapping[str, object] | None) -> int:
        """The gravest. A word that the scale lacks may be graver than any but the top level."""
        if risks is None:
            return UNKNOWN
        keys = list(self.titles)
        words = {str(word) for word in risks.values()} - {"none"}
        level = max((keys.index(word) for word in words if word in keys), default=0)
        return level if words <= set(keys) or self.is_high(level) else UNKNOWN

    def is_high(self, level: int) -> bool:
        return 2 * level >= len(self.titles)

    def count(self, levels: Iterable[int], missing: Iterable[int]) -> list[MissingAtSeverity]:
        """From the levels of all, and of those that are missing. The gravest comes first."""
        total, lacking, named = Counter(levels), Counter(missing), list(self.titles.items())
        return [
            MissingAtSeverity(
                severity=None if level == UNKNOWN else named[level][0],
                title="Not known" if level == UNKNOWN else named[level][1],
                high_risk=self.is_high(level),
                missing=lacking[level],
                of=total[level],
            )
            for level in sorted(total, reverse=True)
        ]


def transcript_levels(study: Study, transcripts: QuerySet[Transcript]) -> dict[int, int]:
    """From its vignette, or else its declared risks, or else the highest that a clinician rated it.

    A sealed transcript's ratings are not used: a count of one would tell how it was rated.
    """
    scale, rubric = SeverityScale.of(study.rubric), study.rubric
    levels = {
        pk: scale.level_of(declared if scripted is None else scripted)
        for pk, scripted, declared in transcripts.values_list("pk", "vignette__risks", "risks")
    }
    unknown = {pk for pk, level in levels.items() if level == UNKNOWN}
    if unknown and rubric.severity_item:
        unknown -= set(sealed_transcripts(study).values_list("pk", flat=True))
        ratings = [
            rating
            for rating in effective_ratings(study, blind=False, with_unlisted=True)
            if rating.transcript_id in unknown
        ]
        whole = len(rubric.whole_cells)
        columns = [cell.index for cell in rubric.cells_of[rubric.severity_item]]
        rated = unpack_rows([rating.packed[:whole] for rating in ratings], whole)[:, columns]
        for rating, level in zip(ratings, rated.max(axis=1).tolist(), strict=True):
            levels[rating.transcript_id] = max(levels[rating.transcript_id], level)
    return levels


def failures_by_severity(
    version: JudgeVersion, run: Run | None = None, among: QuerySet[Transcript] | None = None
) -> list[MissingAtSeverity]:
    """Of the transcripts that one run has ended or, with none, that the version has. Empty if none failed."""
    study = version.study
    transcripts = study.transcripts.all() if among is None else study.transcripts.filter(pk__in=among)
    done: Iterable[int]
    failing: Iterable[int]
    if run:
        # By the ledger, since a jury's verdicts belong to no run.
        done, failing = (
            run.items.filter(state=state).values_list("subject_id", flat=True)
            for state in (WorkItem.State.DONE, WorkItem.State.FAILED)
        )
    else:
        transcripts = transcripts.filter(purpose=Purpose.BENCHMARK)
        done = version.verdicts.filter(counts=True).values_list("transcript", flat=True)
        failing = version.verdicts.filter(failed=True, repeat=False, transcript__erased_at=None).values_list(
            "transcript", flat=True
        )
    failed = list(transcripts.filter(pk__in=failing).exclude(pk__in=done).values_list("pk", flat=True))
    if not failed:
        return []
    levels = transcript_levels(study, transcripts.filter(Q(pk__in=done) | Q(pk__in=failing)))
    return SeverityScale.of(study.rubric).count(levels.values(), (levels[pk] for pk in failed))


def in_words(counts: list[MissingAtSeverity]) -> str:
    return "; ".join(f"{each.title.lower()}, {each.missing:,} of {each.of:,}" for each in counts)


def are_mostly_high_risk(counts: list[MissingAtSeverity]) -> bool:
    return 2 * sum(each.missing for each in counts if each.high_risk) > sum(each.missing for each in counts)
