from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from analytics.report.bundle import verify
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table

SHOWN = 20


class Command(CalibrantCommand):
    help = "Recompute a calibration report from its bundle. Needs no study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "bundle", type=Path, help="bundle.json, or its folder to check the report's files too"
        )
        add_json_flag(parser)

    def run(self, args: Namespace) -> Report:
        found = verify(args.bundle)
        if found.differences:
            heading = f"The report does not recompute. Differences: {len(found.differences):,}"
            text = table([heading], [[difference] for difference in found.differences[:SHOWN]])
        else:
            lines = [
                f"All {found.numbers:,} numbers recompute. The result is: {found.decision}.",
                *(f"{name} matches." for name in found.files),
                *(
                    f"Not checked, as another version of Calibrant wrote it: {part}."
                    for part in found.unchecked
                ),
                f"Check that the published result gives this evidence hash: {found.evidence_hash}",
            ]
            text = "\n".join(lines)
        document = {"verified": not found.differences} | asdict(found)
        document["verdict"] = document.pop("decision")
        return Report(document, text, ok=not found.differences)
