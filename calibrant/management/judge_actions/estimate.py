from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict

from django.db.models import QuerySet

from analytics.judging_rated import required_transcripts
from analytics.panels import SPLITS
from calibrant.management.base import Report
from judges.estimates import estimate_judging
from judges.launch import run_to_continue, to_judge
from judges.models import Judge
from judges.versions import find_judge
from runs.estimates import CostEstimate
from studies.models import Study
from studies.transcripts.models import Transcript

HELP = "the calls, tokens and cost of a run; makes no call"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--repeat", action="store_true", help="judge all again; the verdicts do not count")
    parser.add_argument("--rated", choices=SPLITS, help="only what clinicians have rated in this split")
    parser.add_argument("--configuration", metavar="NAME", help="only this configuration's transcripts")
    parser.add_argument("--sample", type=int, metavar="N", help="only N of them, the same N each time")
    way = parser.add_mutually_exclusive_group()
    way.add_argument(
        "--batch",
        action="store_true",
        default=None,
        help="use the Batch API: half price, up to a day a stage",
    )
    way.add_argument(
        "--no-batch",
        dest="batch",
        action="store_false",
        default=None,
        help="make live calls, even in a run that went by batch",
    )


def chosen(judge: Judge, args: Namespace) -> QuerySet[Transcript] | None:
    return required_transcripts(judge, rated=args.rated, configuration=args.configuration, sample=args.sample)


def by_batch(judge: Judge, args: Namespace) -> bool:
    if args.batch is not None:
        return bool(args.batch)
    continued = run_to_continue(judge.version, chosen(judge, args), repeat=args.repeat)
    return bool(continued and continued.by_batch)


def in_words(estimate: CostEstimate, is_by_batch: bool) -> str:
    return str(estimate) + (" That is at half price, by batch." if is_by_batch and estimate.cost else "")


def run(study: Study, args: Namespace, note: Callable[[str], None]) -> Report:
    judge = find_judge(study, args.judge)
    estimate = estimate_judging(
        judge.version, to_judge(judge.version, chosen(judge, args), repeat=args.repeat), repeat=args.repeat
    )
    is_by_batch = by_batch(judge, args)
    estimate = estimate.by_batch() if is_by_batch else estimate
    return Report(asdict(estimate) | {"batch": is_by_batch}, in_words(estimate, is_by_batch))
