from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from analytics.explorer.selection import Selection
from analytics.reviews import sending
from analytics.reviews.choosing import FINDINGS, selection_for, selection_in
from analytics.reviews.models import Review
from analytics.reviews.outcomes import OUTCOMES, Result, Row
from analytics.reviews.results import result_of, results_of
from analytics.reviews.wording import after_sending
from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from judges.models import Judge
from judges.versions import find_judge
from studies.errors import InputError
from studies.lifecycle import find_study
from studies.models import Study


class Command(CalibrantCommand):
    help = "Send what a judge found to clinicians, and see what they confirmed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        send = actions.add_parser("send", help="send a selection once")
        rule = actions.add_parser("rule", help="send it now, and whenever a new verdict fits")
        listing = actions.add_parser("list", help="every review, with its counts")
        show = actions.add_parser("show", help="one review's transcripts, and which findings were confirmed")
        stop = actions.add_parser("stop", help="end a standing rule")
        for action in (send, rule, listing, show, stop):
            action.add_argument("study")
            add_json_flag(action)
        for action in (send, rule):
            action.add_argument("judge")
            chosen = action.add_mutually_exclusive_group(required=True)
            chosen.add_argument("--found", choices=FINDINGS, help="what the judge found")
            chosen.add_argument(
                "--where",
                metavar="FILTERS",
                help="the explorer's filters, or its address: 'item=KEY&at_most=50'",
            )
            action.add_argument(
                "--raters",
                type=int,
                default=sending.DEFAULT_RATERS,
                metavar="N",
                help="for each (default: 2)",
            )
            action.add_argument("--name", default="", help="for admins; raters never see it")
        send.add_argument("--limit", type=int, metavar="N", help="only the first N, by default the worst")
        rule.add_argument("--only-new", action="store_true", help="pass over those that fit already")
        for action in (show, stop):
            action.add_argument("review", type=int, help="its number")
        stop.add_argument(
            "--withdraw", action="store_true", help="take what is unrated out of the queues, for any review"
        )

    def run(self, args: Namespace) -> Report:
        study = find_study(args.study)
        if args.action in ("send", "rule"):
            return _start(study, args)
        if args.action == "stop":
            withdrawn = sending.stop(_find(study, args.review), withdraw=args.withdraw)
            text = (
                f"Ratings taken out of the queues: {withdrawn:,}."
                if args.withdraw
                else "The rule sends no more."
            )
            return Report({"review": args.review, "withdrawn": withdrawn}, text)
        sending.catch_up(study)
        if args.action == "list":
            results = results_of(study, list(sending.reviews_of(study)))
            return Report({"reviews": list(map(_summary, results))}, _listed(results))
        result = result_of(study, _find(study, args.review))
        rows = [
            {key: value for key, value in asdict(row).items() if key not in ("id", "scorer")}
            for row in result.rows
        ]
        listed = table(["Transcript", "Configuration", "Outcome", "Findings"], list(map(_cells, result.rows)))
        return Report(_summary(result) | {"rows": rows}, f"{_listed([result])}\n\n{listed}")


def _start(study: Study, args: Namespace) -> Report:
    judge = find_judge(study, args.judge)
    selection, options = _selection(judge, args), sending.ReviewOptions(args.name, args.raters)
    if args.action == "rule":
        review = sending.start_rule(judge, selection, options, only_new=args.only_new)
    else:
        review = sending.send(study, selection, options, args.limit)
    result = result_of(study, review)
    return Report(_summary(result), after_sending(result))


def _selection(judge: Judge, args: Namespace) -> Selection:
    rubric, scorer = judge.version.rubric_version.rubric, str(judge.version_id)
    selection = selection_for(args.found, rubric) if args.found else selection_in(args.where)
    if selection.scorer not in ("", scorer):
        raise InputError(
            f"Those filters name another scorer than {judge.name!r}. Leave `scorer` out of them."
        )
    return selection.but(scorer=scorer)


def _find(study: Study, number: int) -> Review:
    if review := sending.reviews_of(study).filter(pk=number).first():
        return review
    known = ", ".join(str(each.pk) for each in sending.reviews_of(study)) or "none yet"
    raise InputError(f"The study has no review {number} (reviews: {known}).")


def _summary(result: Result) -> dict[str, Any]:
    review = result.review
    return {
        "review": review.pk,
        "name": review.round.name,
        "scorer": result.scorer_title,
        "filters": review.query,
        "state": review.state,
        "problem": review.problem or None,
        "raters_each": review.round.raters_each,
        "transcripts": len(result.rows),
        "outcomes": result.counts,
        "findings": dict(result.by_finding),
        "unfilled": result.unfilled,
    }


def _listed(results: list[Result]) -> str:
    if not results:
        return "Nothing has been sent for review."
    rows = [
        [each.review.pk, each.review.round.name, each.scorer_title, each.review.state, *each.counts.values()]
        for each in results
    ]
    problems = [
        f"Review {each.review.pk} sends nothing at present. {each.review.problem}"
        for each in results
        if each.review.problem and each.review.is_standing
    ]
    return "\n".join([table(["Review", "Name", "Judge", "State", *OUTCOMES.values()], rows), *problems])


def _cells(row: Row) -> list[str]:
    findings = "; ".join(
        each.finding + f" ({each.agree} of {each.of})" * bool(each.of) for each in row.findings
    )
    return [row.transcript, row.configuration, row.outcome_title + ", flagged" * row.flagged, findings]
