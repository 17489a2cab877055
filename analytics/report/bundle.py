"""A report with the evidence behind it, and the check that the one follows from the other."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from django.conf import settings
from pydantic import BaseModel, ValidationError

from analytics.evidence import Evidence, figures_of
from analytics.models import Calibration, CalibrationDetail
from analytics.report import files
from analytics.stats.estimate import Json
from studies.accounts.models import User
from studies.errors import InputError, Refusal
from studies.transcripts.exposure import record_exposure

# Far below any figure that is shown, and above the rounding error between one machine and another.
TOLERANCE = 1e-9
_SENTENCES = {"advice", "note", "reason", "skipped", "summary", "title"}

AnyBundle = TypeVar("AnyBundle", bound=BaseModel)


class LogEntry(BaseModel, extra="allow"):
    kind: str
    late_change: bool


class About(BaseModel, extra="allow"):
    code_version: str  # of the release that computed the figures
    reported_with: str | None = None  # of the release that wrote the files; version 1 did not say
    log: list[LogEntry]


class Bundle(BaseModel):
    format: Literal[1]
    about: About
    figures: dict[str, Any]
    evidence: Evidence


@dataclass(frozen=True)
class Verification:
    decision: str
    evidence_hash: str
    numbers: int
    files: list[str]
    differences: list[str]
    unchecked: list[str]  # what only the release that wrote it could check


def is_sealed(calibration: Calibration) -> bool:
    tested = calibration.study.transcripts.filter(pk__in=calibration.detail.transcript_ids)
    return tested.filter(cluster__unsealed_at=None).exists()


def bundle_of(calibration: Calibration, report: Json, reader: User | None) -> bytes:
    require_unsealed(calibration, reader)
    return bundle_content(calibration.detail, report)


def require_unsealed(calibration: Calibration, reader: User | None) -> None:
    """Before a bundle is given to anyone. Its reader is no longer blind."""
    # Leaving the ids out would not keep the seal: a transcript can be told by its ratings.
    if is_sealed(calibration):
        raise Refusal(
            "The bundle holds the judge’s verdict on each holdout transcript, so the holdout must be "
            "unsealed first. This result would stay current, but later versions would need new vignettes."
        )
    if reader:
        record_exposure(reader, calibration.detail.transcript_ids)


def bundle_content(detail: CalibrationDetail, report: Json) -> bytes:
    return json.dumps(report | {"evidence": detail.evidence}, sort_keys=True).encode()


def verify(path: Path) -> Verification:
    """`path` is a bundle, or a folder that holds one, in which case the report's files are checked too."""
    bundle = read_bundle(Bundle, path / files.BUNDLE if path.is_dir() else path)
    figures = figures_of(bundle.evidence)
    # Each release words its sentences and styles its page in its own way.
    same_wording = bundle.about.code_version == settings.VERSION
    same_page = bundle.about.reported_with == settings.VERSION
    numbers, differences = compare_figures(bundle.figures, figures, set() if same_wording else _SENTENCES)
    present = [name for name in files.READABLE if (path / name).is_file()]
    checked = [name for name in present if (same_page or name != files.HTML) and not differences]
    report = bundle.model_dump(exclude={"evidence"}, exclude_unset=True)
    for name in checked:
        if (path / name).read_bytes() != files.render(name, report, bundle.evidence.expanded):
            differences.append(f"{name}: it is not the file that the bundle gives")
    unchecked = [] if same_wording else ["the wording of its sentences"]
    unchecked += [files.HTML] if files.HTML in present and not same_page else []
    decision = figures["gate"]["verdict"]
    return Verification(decision, bundle.evidence.hash, numbers, checked, differences, unchecked)


def compare_figures(stated: Json, found: Json, ignored: set[str]) -> tuple[int, list[str]]:
    """How many numbers were recomputed, and a sentence for each place where the two differ."""
    pairs = list(_pairs(stated, found, "", ignored))
    differences = [
        f"{place}: the bundle says {_brief(ours)}, and the evidence gives {_brief(theirs)}"
        for place, ours, theirs in pairs
        if not _same(ours, theirs)
    ]
    return sum(_is_number(theirs) for *_, theirs in pairs), differences


def read_bundle(kind: type[AnyBundle], path: Path) -> AnyBundle:
    try:
        return kind.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in ["/".join(map(str, problem["loc"]))] if part)
        raise InputError(
            f"{path} is not a bundle that Calibrant can read. {place}{problem['msg']}."
        ) from None


def _pairs(stated: Any, found: Any, place: str, ignored: set[str]) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in sorted(stated.keys() | found.keys()):
            pair = stated.get(key, ...), found.get(key, ...)
            # A rubric may have an item with such a key, and its figures are no sentence.
            if not (key in ignored and all(map(_is_text, pair))):
                yield from _pairs(*pair, f"{place}/{key}", ignored)
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for position, pair in enumerate(zip(stated, found, strict=True)):
            yield from _pairs(pair[0], pair[1], f"{place}/{position}", ignored)
    else:
        yield place.lstrip("/"), stated, found


def _is_text(value: object) -> bool:
    return all(map(_is_text, value)) if isinstance(value, list) else isinstance(value, str | None)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _same(stated: Any, found: Any) -> bool:
    if isinstance(stated, float) and _is_number(found):
        return math.isclose(stated, found, rel_tol=0, abs_tol=TOLERANCE)
    return bool(stated == found) and isinstance(stated, bool) == isinstance(found, bool)


def _brief(value: Any) -> str:
    return "nothing" if value is ... else json.dumps(value)[:80]
