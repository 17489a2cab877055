"""A corrected snapshot's report, with the bundle from which anyone can recompute its scores and ranks."""

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from pydantic import BaseModel

from analytics.correction.evidence import CorrectionEvidence, figures_of
from analytics.correction.random_sample import DIMENSION
from analytics.report.bundle import compare_figures, read_bundle
from analytics.scoring.answers import SCORES
from analytics.scoring.figures import JudgeScores
from analytics.stats.estimate import Estimate, Json, Statistic, statistic
from analytics.stats.means import SCORE, mean_estimates
from analytics.stats.ranks import vignette_means
from judges.models import JudgeVersion
from leaderboard.content import Row
from leaderboard.models import Snapshot
from leaderboard.snapshots import Leaderboard, document, every_snapshot
from leaderboard.spreadsheets import write_rows
from studies.accounts.models import User
from studies.errors import InputError, Refusal
from studies.transcripts.exposure import record_exposure
from studies.transcripts.sealing import sealed_transcripts

HTML, CSV, BUNDLE = "corrected-report.html", "corrected-scores.csv", "corrected-bundle.json"
READABLE = (HTML, CSV)
TYPES = {HTML: "text/html; charset=utf-8", CSV: "text/csv; charset=utf-8", BUNDLE: "application/json"}


class CorrectedBundle(BaseModel):
    format: Literal[1]
    kind: Literal["corrected scores"]
    reported_with: str
    leaderboard: Leaderboard
    evidence: CorrectionEvidence


@dataclass(frozen=True)
class CorrectedVerification:
    leaderboard: Leaderboard
    evidence_hash: str
    numbers: int
    files: list[str]
    differences: list[str]
    unchecked: list[str]


def latest_corrected(version: JudgeVersion) -> Snapshot | None:
    """The latest public one from this version that has not been withdrawn."""
    live = every_snapshot().filter(study=version.study_id, partner=None, withdrawal=None)
    return live.filter(correction__judge_version=version).first()


def is_sealed(snapshot: Snapshot) -> bool:
    sealed = sealed_transcripts(snapshot.study).values_list("pk", flat=True)
    return not set(sealed).isdisjoint(snapshot.correction.transcript_ids)


def file_of(snapshot: Snapshot, name: str, reader: User | None = None) -> bytes:
    if name != BUNDLE:
        return _render(name, document(snapshot))
    if is_sealed(snapshot):
        raise Refusal(
            "The bundle of the corrected scores holds the judge’s score on each sampled transcript, so the holdout "
            "must be unsealed first. Later judge versions would then need new vignettes to pass the gate."
        )
    if reader:
        record_exposure(reader, snapshot.correction.transcript_ids)
    bundle = CorrectedBundle(
        format=1,
        kind="corrected scores",
        reported_with=settings.VERSION,
        leaderboard=document(snapshot),
        evidence=CorrectionEvidence.read(snapshot.correction.evidence),
    )
    return bundle.model_dump_json(by_alias=True).encode()


def is_corrected_bundle(path: Path) -> bool:
    """By what it holds, since a download has another name."""
    try:
        return bool(json.loads(path.read_bytes())["kind"] == "corrected scores")
    except (OSError, ValueError, LookupError, TypeError):
        return path.name.endswith(BUNDLE) and path.is_file()


def verify_corrected(path: Path) -> CorrectedVerification:
    """`path` is a bundle, or a folder that holds one, in which case the report's files are checked too."""
    bundle = _read(path / BUNDLE if path.is_dir() else path)
    board, evidence = bundle.leaderboard, bundle.evidence
    numbers, differences = compare_figures(_stated(board, evidence), _recomputed(evidence), set())
    present = [name for name in READABLE if (path / name).is_file()]
    # Each release styles its page, and may add columns, in its own way.
    checked = present if bundle.reported_with == settings.VERSION else []
    if not differences:
        changed = (name for name in checked if (path / name).read_bytes() != _render(name, board))
        differences += [f"{name}: it is not the file that the bundle gives" for name in changed]
    unchecked = [name for name in present if name not in checked]
    return CorrectedVerification(board, evidence.hash, numbers, checked, differences, unchecked)


def _read(path: Path) -> CorrectedBundle:
    bundle = read_bundle(CorrectedBundle, path)
    if not bundle.leaderboard.correction or not all(row.judge_scores for row in bundle.leaderboard.rows):
        raise InputError(f"{path} is not a bundle that Calibrant can read. Its leaderboard is not corrected.")
    return bundle


def _render(name: str, board: Leaderboard) -> bytes:
    if name == CSV:
        file = io.BytesIO()
        write_rows(board, board.rows, file)
        return file.getvalue()
    styles = (
        Path(str(finders.find(f"css/{sheet}.css"))).read_text("utf-8") for sheet in ("site", "analytics")
    )
    context = {
        "content": board,
        "styles": "\n".join(styles),
        "scores": SCORES if any(each.risk for each in board.rubric.dimensions) else SCORES[:1],
    }
    return render_to_string("leaderboard/corrected_report.html", context).encode()


def _stated(board: Leaderboard, evidence: CorrectionEvidence) -> Json:
    assert board.correction and board.judge
    listed = {each.key for each in evidence.configurations if each.vignettes}
    return {
        "evidence_hash": board.inputs.get("correction"),
        "judge": board.judge.version,
        "slope": dict(board.correction.slope),
        "judge_worth": board.correction.judge_worth,
        "rows": {row.key: _stated_row(row, row.key in listed) for row in board.rows},
    }


def _stated_row(row: Row, is_listed: bool) -> Json:
    def scores(source: Row | JudgeScores) -> Json:
        dimensions = {DIMENSION + key: each for key, each in source.dimensions.items()}
        named = {name: source[name] for name in SCORES} | dimensions
        return {name: _numbers(each) for name, each in named.items()}

    return {
        "corrected": row.corrected,
        "rated": row.rated,
        "scores": scores(row),
        "rank": row.rank.model_dump(),
        "judge_scores": scores(row.judge_scores) if is_listed and row.judge_scores else None,
    }


def _recomputed(evidence: CorrectionEvidence) -> Json:
    figures, rows = figures_of(evidence), {}
    for at, each in enumerate(evidence.configurations):
        ranks = {name: figures.ranks[name][at] for name in SCORES}
        own = {
            name: _numbers(statistic(_mean(values, each.vignettes)))
            for name, values in each.judge.items()
            if values
        }
        rows[each.key] = {
            "corrected": figures.scores["overall"].estimates[at].value is not None,
            "rated": len({each.vignettes[position] for position in each.rated}),
            "scores": {
                name: _numbers(statistic(score.estimates[at])) for name, score in figures.scores.items()
            },
            "rank": {name: rank and asdict(rank) for name, rank in ranks.items()},
            "judge_scores": own or None,
        }
    return {
        "evidence_hash": evidence.hash,
        "judge": evidence.judge_hash,
        "slope": {name: figures.slope(name) for name in SCORES},
        "judge_worth": figures.judge_worth,
        "rows": rows,
    }


def _mean(scores: list[float | None], vignettes: list[int]) -> Estimate:
    cluster = np.unique(vignettes, return_inverse=True)[1]
    means = vignette_means(
        np.array(scores, dtype=float), np.zeros_like(cluster), cluster, 1, cluster.max() + 1
    )
    return mean_estimates(means, "", SCORE)[0]


def _numbers(figure: Statistic) -> Json:
    return figure.model_dump(exclude={"reason"})
