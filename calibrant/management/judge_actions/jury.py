from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from analytics.juries.making import AUTO, METHODS, make_jury
from calibrant.management.base import Report
from calibrant.management.tables import table
from judges.juries.describing import METHOD_TITLES, cautions_of, describe_jury
from judges.juries.stored import spec_of
from judges.verdicts import coverage_of
from studies.models import Study
from studies.templatetags.figures import figure

HELP = "freeze a jury of other judges, by vote or fitted to the clinicians on the tuning split"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("members", nargs="+", metavar="MEMBER", help="a judge, or NAME@HASH for a version")
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=AUTO,
        help="auto, the default, takes the best member, the vote or the fit, by cross-validation",
    )


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    made = make_jury(study, args.judge, args.members, args.method)
    version = made.judge.version
    for each in [*made.notes, *cautions_of(version)]:
        note(each)
    jury, tuning, coverage = describe_jury(version), spec_of(version).tuning, coverage_of(version)
    assert jury
    trials = tuning.trials if tuning else []
    text = [
        f"The jury {made.judge.name} is at version {version.hash}.\n{jury.summary}\n"
        f"It has verdicts on {coverage.done:,} of {coverage.total:,} transcripts."
    ]
    if trials:
        rows = [
            [METHOD_TITLES[each.method], figure(each.kappa, "coefficient"), figure(each.recall, "percent")]
            for each in trials
        ]
        text.append(table(["Cross-validated", "Kappa", "Risk failures found"], rows))
    tried = [each.model_dump(mode="json") for each in trials]
    return Report({"version": version.hash, **jury.model_dump(), "cross_validated": tried}, "\n\n".join(text))
