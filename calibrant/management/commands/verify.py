from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from analytics.report import files
from analytics.report.bundle import Verification, verify
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.ranking_table import ranking_table
from calibrant.management.tables import table
from leaderboard import corrected_report
from leaderboard.corrected_report import CorrectedVerification, is_corrected_bundle, verify_corrected

SHOWN = 20
_ROW_FIELDS = {"configuration", "corrected", "rated", "overall", "risk", "judge_scores"}


class Command(CalibrantCommand):
    help = "Recompute a calibration report, or corrected scores, from a bundle. Needs no study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "bundle",
            type=Path,
            help="a bundle, or its folder to check both bundles and the reports' files too",
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        path = args.bundle
        if not path.is_dir():
            return _corrected(path) if is_corrected_bundle(path) else _calibration(path)
        # A report that lacks its bundle is an error, so that no file in the folder passes unchecked.
        if not any((path / name).exists() for name in corrected_report.TYPES):
            return _calibration(path)
        if not any((path / name).exists() for name in files.TYPES):
            return _corrected(path)
        gate, scores = _calibration(path), _corrected(path)
        both = {"verified": gate.ok and scores.ok, "corrected": scores.document["corrected"]}
        return Report(gate.document | both, f"{gate.text}\n\n{scores.text}", ok=gate.ok and scores.ok)


def _calibration(path: Path) -> Report:
    found = verify(path)
    document = {"verified": not found.differences} | asdict(found)
    document["verdict"] = document.pop("decision")
    text = _in_words(found, "The report does", f"The result is: {found.decision}.")
    return Report(document, text, ok=not found.differences)


def _corrected(path: Path) -> Report:
    found = verify_corrected(path)
    board, ok = found.leaderboard, not found.differences
    assert board.correction
    details = {name: value for name, value in vars(found).items() if name != "leaderboard"} | {
        "snapshot": board.snapshot,
        "status": board.status,
        "sample": board.correction.sample,
        "uncorrected": board.correction.uncorrected,
        "rows": [row.model_dump(include=_ROW_FIELDS) for row in board.rows],
    }
    whose = (
        "which the study declares to be random"
        if board.correction.sample == "declared"
        else "drawn by Calibrant"
    )
    turns = ", turn-by-turn results" * ("turns" in board.correction.uncorrected)
    result = (
        f"These are the corrected scores of snapshot {board.snapshot}, published as {board.status}, from a sample "
        f"{whose}. Its rates{turns} and slices are the judge's own, and were not recomputed."
        f"\n\n{ranking_table(board)}\n"
    )
    return Report(
        {"verified": ok, "corrected": details}, _in_words(found, "The corrected scores do", result), ok
    )


def _in_words(found: Verification | CorrectedVerification, subject: str, result: str) -> str:
    if found.differences:
        heading = f"{subject} not recompute. Differences: {len(found.differences):,}"
        return table([heading], [[difference] for difference in found.differences[:SHOWN]])
    lines = [
        f"All {found.numbers:,} numbers recompute. {result}",
        *(f"{name} matches." for name in found.files),
        *(f"Not checked, as another version of Calibrant wrote it: {part}." for part in found.unchecked),
        f"Check that the published result gives this evidence hash: {found.evidence_hash}",
    ]
    return "\n".join(lines)
