"""How far a ranking depends on which judge made it."""

from collections.abc import Collection

import numpy as np

from analytics.scoring.answers import SCORES, ScoredAnswers, read_answers
from analytics.scoring.figures import (
    RankingUnderTwoJudges,
    RowUnderTwoJudges,
    ScoreAndRank,
    ScoredRow,
    SecondJudge,
)
from analytics.scoring.sample import Sample
from analytics.stats.differences import Differences
from analytics.stats.estimate import Floats, Mask, plain
from analytics.stats.jackknife import NEGLIGIBLE, divide
from analytics.stats.ranks import MIN_VIGNETTES
from judges.models import JudgeVersion
from studies.models import Study
from studies.transcripts.sealing import sealed_transcripts


def second_judges(
    study: Study,
    version: JudgeVersion,
    sample: Sample,
    first: ScoredAnswers,
    rows: list[ScoredRow],
    sealed: Collection[int] | None = None,
) -> list[SecondJudge]:
    """Each other judge against this one, on the transcripts that both scored.

    Sealed transcripts are left out, so that this is no holdout test of the other judge.
    """
    judges = study.judges.select_related("version").exclude(version=version)
    others = {
        judge.version_id: judge
        for judge in judges
        if judge.version.spec["rubric"] == study.rubric_version.hash
    }
    if not others:
        return []
    if sealed is None:
        sealed = sealed_transcripts(study).values_list("pk", flat=True)
    usable = ~np.isin(sample.ids, list(sealed))
    compared = []
    for judge in others.values():
        second = read_answers(study, judge.version, sample).scored
        scores = {
            score: _compare(sample, first.scores[score], second.scores[score], usable, rows, score)
            for score in SCORES
        }
        if scores["overall"]:
            model = judge.version.model or None
            related = bool(_sources(version) & _sources(judge.version))
            compared.append(
                SecondJudge(
                    name=judge.name,
                    model=model,
                    version=judge.version.hash,
                    shares_a_member=related,
                    **scores,
                )
            )
    return compared


def _sources(version: JudgeVersion) -> set[int]:
    return {each.pk for each in version.members or [version]}


def _compare(
    sample: Sample, first: Floats, second: Floats, usable: Mask, rows: list[ScoredRow], score: str
) -> RankingUnderTwoJudges | None:
    both = usable & ~np.isnan(first) & ~np.isnan(second)
    means = [sample.means(np.where(both, values, np.nan)) for values in (first, second)]
    enough = (~np.isnan(means[0])).sum(axis=1) >= MIN_VIGNETTES
    kept = [position for position, row in enumerate(rows) if row.rank[score] and enough[position]]
    if len(kept) < 2:
        return None
    one, two = (Differences.of(each[kept]) for each in means)
    orders = [_order(each.scores) for each in (one, two)]
    ranks = [1 + (order < 0).sum(axis=1) for order in orders]
    untied = np.abs(orders[0]).sum() * np.abs(orders[1]).sum()
    return RankingUnderTwoJudges(
        transcripts=int(sample.count(both)[kept].sum()),
        kendall_tau=plain(float(divide((orders[0] * orders[1]).sum(), np.sqrt(untied)))),
        largest_move=int(np.abs(ranks[0] - ranks[1]).max()),
        pairs=len(kept) * (len(kept) - 1) // 2,
        reversed_pairs=int((one.clear_order() * two.clear_order() < 0).sum()) // 2,
        rows=[
            RowUnderTwoJudges(
                key=rows[kept[place]].key,
                configuration=rows[kept[place]].configuration,
                n=int(one.shared[place, place]),
                first=ScoreAndRank(score=plain(one.scores[place]), rank=int(ranks[0][place])),
                second=ScoreAndRank(score=plain(two.scores[place]), rank=int(ranks[1][place])),
            )
            for place in np.argsort(ranks[0], kind="stable").tolist()
        ],
    )


def _order(scores: Floats) -> Floats:
    gaps = scores[:, None] - scores
    return np.asarray(np.sign(gaps) * (np.abs(gaps) > NEGLIGIBLE))
