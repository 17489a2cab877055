from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict

from django.db.models import QuerySet

from analytics.judging_rated import required_transcripts
from analytics.panels import SPLITS
from calibrant.management.base import Report
from judges.estimates import estimate_judging
from judges.launch import to_judge
from judges.models import Judge
from judges.versions import find_judge
from studies.models import Study
from studies.transcripts.models import Transcript

HELP = "the calls, tokens and cost of a run; makes no call"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--repeat", action="store_true", help="judge all again; the verdicts do not count")
    parser.add_argument("--rated", choices=SPLITS, help="only what clinicians have rated in this split")
    parser.add_argument("--configuration", metavar="NAME", help="only this configuration's transcripts")
    parser.add_argument("--sample", type=int, metavar="N", help="only N of them, the same N each time")


def chosen(judge: Judge, args: Namespace) -> QuerySet[Transcript] | None:
    return required_transcripts(judge, rated=args.rated, configuration=args.configuration, sample=args.sample)


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    judge = find_judge(study, args.judge)
    estimate = estimate_judging(
        judge.version, to_judge(judge.version, chosen(judge, args), repeat=args.repeat), repeat=args.repeat
    )
    return Report(asdict(estimate), str(estimate))
