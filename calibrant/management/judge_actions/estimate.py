from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict

from calibrant.management.base import Report
from judges.estimates import estimate_judging
from judges.launch import to_judge
from judges.versions import find_judge
from studies.models import Study

HELP = "the calls, tokens and cost of a run; makes no call"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--repeat", action="store_true", help="judge all again; the verdicts do not count")


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    version = find_judge(study, args.judge).version
    estimate = estimate_judging(version, to_judge(version, repeat=args.repeat))
    return Report(asdict(estimate), str(estimate))
