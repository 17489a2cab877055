from argparse import ArgumentParser, Namespace
from pathlib import Path

from analytics.calibration import calibrate, current_calibration
from analytics.holdout_tests import open_holdout
from analytics.models import Calibration
from analytics.report import files
from analytics.report.bundle import bundle_of, is_sealed
from analytics.report.document import report_of
from analytics.stats.estimate import Json
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from judges.models import Judge
from judges.versions import find_judge
from leaderboard import corrected_report
from leaderboard.models import Snapshot
from studies.errors import InputError, Refusal
from studies.lifecycle import find_study
from studies.models import Study


class Command(CalibrantCommand):
    help = "Write a judge's calibration report as HTML, CSV and JSON, with the bundle that verifies it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("judge")
        parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: STUDY-report")
        parser.add_argument(
            "--result", type=int, metavar="N", help="an earlier result (default: the current one)"
        )
        parser.add_argument(
            "--unseal",
            action="store_true",
            help="open the holdout, which the bundle needs; later judge versions then need new vignettes",
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        judge, folder = find_judge(study, args.judge), args.output or Path(f"{study.slug}-report")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            calibration = self._calibration(study, judge, args.result)
            corrected = corrected_report.latest_corrected(
                calibration.judge_version if calibration else judge.version
            )
            if args.unseal and (
                (calibration and is_sealed(calibration))
                or (corrected and corrected_report.is_sealed(corrected))
            ):
                open_holdout(study, None)
            contents, lines, warnings = {}, [], []
            if calibration:
                report = report_of(calibration)
                contents, warnings = self._contents(calibration, report), _warnings(report["about"])
                lines = [calibration.result["summary"], *warnings]
            contents |= self._corrected(corrected)
            # An earlier bundle would not match the new report.
            for name in ([files.BUNDLE] if calibration else []) + list(corrected_report.TYPES):
                (folder / name).unlink(missing_ok=True)
            written = [folder / name for name in contents]
            for path in written:
                path.write_bytes(contents[path.name])
        except OSError as error:
            raise InputError(f"The report cannot be written to {folder}: {error.strerror}.") from None
        return Report(
            {
                "result": calibration and calibration.pk,
                "verdict": calibration and calibration.decision,
                "warnings": warnings,
                "corrected_snapshot": corrected and corrected.pk,
                "files": list(map(str, written)),
            },
            "\n".join([*lines, *(f"Wrote {path}" for path in written)]),
        )

    def _calibration(self, study: Study, judge: Judge, number: int | None) -> Calibration | None:
        """None if the judge can no longer be tested, and has only its corrected scores to report."""
        if number is not None:
            results = study.calibrations.filter(judge_version__judges=judge).in_bulk()
            if number not in results:
                known = ", ".join(map(str, sorted(results))) or "none yet"
                raise InputError(f"The judge {judge.name!r} has no result {number} (results: {known}).")
            return results[number]
        if current := current_calibration(study, judge):
            return current
        outdated = judge.version.rubric_version_id != study.rubric_version_id
        if outdated and corrected_report.latest_corrected(judge.version):
            self.note(
                "This judge answers an earlier rubric, so it has no current result of the gate to report."
            )
            return None
        self.note("This judge has no current result, so it is put through the gate. The test is logged.")
        return calibrate(study, judge)

    def _contents(self, calibration: Calibration, report: Json) -> dict[str, bytes]:
        rubric = calibration.judge_version.rubric_version.rubric
        contents = {name: files.render(name, report, rubric) for name in files.READABLE}
        try:
            contents[files.BUNDLE] = bundle_of(calibration, report, None)
        except Refusal as refusal:
            self.note(f"{refusal} To write it, run this again with --unseal.")
        return contents

    def _corrected(self, snapshot: Snapshot | None) -> dict[str, bytes]:
        if not snapshot:
            return {}
        self.note(
            f"Snapshot {snapshot.pk} corrects this judge's scores, which needs no pass. It is reported too."
        )
        contents = {}
        for name in corrected_report.TYPES:
            try:
                contents[name] = corrected_report.file_of(snapshot, name)
            except Refusal as refusal:
                self.note(f"{refusal} To write it, run this again with --unseal.")
        return contents


def _warnings(about: Json) -> list[str]:
    warnings = []
    if changed := about["lapsed_because_of"]:
        warnings.append(f"This result is out of date. Changed since the test: {'; '.join(changed)}.")
    if day := about["judge"]["drifted_on"]:
        warnings.append(f"A check on {day} found that the judge has drifted.")
    if mixed := about["judge"]["mixed_verdicts"]:
        warnings.append(mixed)
    return warnings
