"""The warning before a snapshot goes out with ranks missing, as when a judge was run only on rated transcripts."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse

from analytics.scoring.figures import ScoredRow
from analytics.scoring.sample import benchmark_transcripts
from judges.launch import to_judge, unjudged
from judges.models import Judge
from leaderboard.partners import hidden_from
from leaderboard.snapshots import every_snapshot
from studies.accounts.models import User
from studies.computed.cache import computed_once
from studies.models import Study


@dataclass(frozen=True)
class Shortfall:
    warnings: list[str]
    judge: Judge | None  # if it has transcripts left to judge

    @property
    def needs_import(self) -> bool:
        """No run could give the missing verdicts: the judge, or a member that lacks them, was run elsewhere."""
        version = self.judge.version if self.judge else None
        return bool(version and not (version.called and to_judge(version).exists()))

    @property
    def remedy(self) -> tuple[str, str] | None:
        """The words and address of a link."""
        if not self.judge:
            return None
        if self.needs_import:
            whose = "its members’" if self.judge.version.is_jury else "its"
            return f"Upload {whose} verdicts on the rest", reverse("data", args=[self.judge.study.slug])
        return "Run the judge on the rest", reverse("launch", args=[self.judge.study.slug, self.judge.pk])


def shortfall_of(
    study: Study, judge: Judge | None, partner: User | None, rows: Sequence[ScoredRow]
) -> Shortfall | None:
    """None unless a configuration lacks a rank that it could have or did have, or none has one."""
    incomplete = {row.key for row in rows if row.incomplete}
    if not incomplete:
        return None
    left, shown = _unjudged_of_all(study, judge, partner) if judge else (0, 0)
    latest = every_snapshot().filter(study=study, partner=partner, withdrawal=None).first()
    ranked = {row.key for row in latest.results.rows if row.rank.overall} if latest else set()
    nothing_ranked = not any(row.rank.overall for row in rows)
    if not (left or nothing_ranked or ranked & incomplete):
        return None
    lacking = " or high-risk conversations unscored" * any(row.coverage.lacks_high_risk for row in rows)
    warnings = [
        f"{'Nothing is ranked. ' if nothing_ranked else ''}Configurations with under 95% coverage{lacking}, "
        f"and so no rank: {len(incomplete):,} of {len(rows):,}."
    ]
    if left:
        warnings.append(f"Transcripts on which the judge has no verdict: {left:,} of {shown:,}.")
    if latest and ranked & incomplete:
        warnings.append(f"It takes the place of snapshot {latest.pk}, which ranks {len(ranked):,}.")
    return Shortfall(warnings, judge if left else None)


@computed_once
def _unjudged_of_all(study: Study, judge: Judge, partner: User | None) -> tuple[int, int]:
    shown = benchmark_transcripts(study, hidden_from(study, partner))
    return unjudged(judge.version, shown).count(), shown.count()
