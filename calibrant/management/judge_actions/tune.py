import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from analytics.guidance import proposals
from analytics.guidance.checks import tidy
from analytics.guidance.models import Proposal
from analytics.guidance.planning import TuningPlan, estimate_trying, plan_tuning, require_tunable
from analytics.guidance.stages import advance
from calibrant.following import add_limit_arguments, follow
from calibrant.management.base import Report
from calibrant.management.judge_actions.tune_report import report
from judges.jobs import endpoint_of
from judges.models import Judge
from judges.versions import find_judge
from runs.endpoints import define_endpoint
from runs.models import Endpoint, Run
from studies.activity.models import Action
from studies.activity.recording import record
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study

HELP = "propose guidance from disagreements with the clinicians, and try it; run it again to resume"
Stage = Proposal.Stage
Note = Callable[[str], None]


def add_arguments(parser: ArgumentParser) -> None:
    add_limit_arguments(parser)
    notes = parser.add_mutually_exclusive_group()
    notes.add_argument(
        "--send-notes",
        action="store_const",
        const=True,
        help="let the proposer read clinicians' notes (default: ask, or without a terminal, do not)",
    )
    notes.add_argument(
        "--without-notes",
        dest="send_notes",
        action="store_const",
        const=False,
        help="send none, and do not ask",
    )
    parser.add_argument("--model", default="", help="the proposer (default: the judge's own model)")
    parser.add_argument("--base-url", help="the proposer's endpoint (default: the judge's)")
    parser.add_argument("--api-key-env", metavar="VAR", help="the environment variable that holds its key")
    parser.add_argument(
        "--item", action="append", default=[], help="tune this, and not the weakest; repeatable"
    )
    parser.add_argument("--estimate", action="store_true", help="give the likely cost, and make no call")
    parser.add_argument("--review", action="store_true", help="stop once the guidance is proposed")
    parser.add_argument("--guidance", metavar="FILE", help="try this edit of the last proposal's guidance")
    parser.add_argument(
        "--accept", action="store_true", help="move the judge to the version, if one is offered"
    )
    parser.add_argument("--again", action="store_true", help="discard the open proposal, and start another")


def run(study: Study, args: Namespace, note: Note) -> Report:
    judge = find_judge(study, args.judge)
    require_tunable(judge)
    if args.estimate:
        expected = _planned(judge, _endpoint(args), args, note).estimate
        return Report(asdict(expected), str(expected))
    proposal = _edited(judge, args, note) if args.guidance else _resumed(judge, args, note)
    if not proposal and args.accept and not args.again and (ended := _ended(judge)):
        note(f"Proposal {ended.pk} has ended, so no call is made. Add --again to start another.")
        return report(ended)
    proposal = proposal or _started(judge, args, note)
    while proposal.run:
        note(f"{proposal.get_stage_display()}: {proposal.run.title}.")
        follow(proposal.run, note)
        if proposal.run.state == Run.State.PAUSED:
            break
        advance(proposal)
    if warning := proposals.sample_warning(proposal):
        note(warning)
    if args.guidance and proposal.reason:
        # An earlier offer may stand, but it is not what was asked about.
        return replace(report(proposal), ok=False)
    if proposal.stage == Stage.OFFERED and args.accept:
        accepted = proposals.accept(proposal).version
        record(Action.CHANGED, f"judge {judge.pk}, by accepting version {accepted.hash[:12]}", study=study)
    return report(proposal)


def _ended(judge: Judge) -> Proposal | None:
    """The last proposal, if it offered nothing for the version in use, or made that version."""
    if not (last := judge.proposals.order_by("pk").last()):
        return None
    if last.stage == Stage.ACCEPTED:
        return last if last.candidates.filter(version=judge.version).exists() else None
    return last if last.stage == Stage.NOT_OFFERED and last.version == judge.version else None


def _endpoint(args: Namespace) -> Endpoint | None:
    if args.api_key_env and not args.base_url:
        raise InputError("Give --base-url with --api-key-env, to say where that key may be sent.")
    return define_endpoint(args.base_url, args.api_key_env) if args.base_url else None


def _planned(judge: Judge, endpoint: Endpoint | None, args: Namespace, note: Note) -> TuningPlan:
    plan = plan_tuning(judge, endpoint, args.model)
    if plan.sample_warning:
        note(plan.sample_warning)
    return plan


def _started(judge: Judge, args: Namespace, note: Note) -> Proposal:
    endpoint = _endpoint(args)
    plan = _planned(judge, endpoint, args, note)
    note(str(plan.estimate))
    send_notes = args.send_notes
    if send_notes is None and plan.notes:
        send_notes = _asks_to_send(plan.notes, (endpoint or endpoint_of(judge.version)).base_url, note)
    with locked(judge.study):
        if args.again and (earlier := proposals.open_proposal(judge)):
            proposals.discard(earlier)
        return proposals.start_tuning(
            judge,
            send_notes=bool(send_notes),
            review=args.review,
            endpoint=endpoint,
            model=args.model,
            items=args.item,
            budget=args.budget,
            concurrency=args.concurrency,
        )


def _asks_to_send(count: int, address: str, note: Note) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        note(f"Tuning without the clinicians' notes ({count:,}). Add --send-notes to send them to {address}.")
        return False
    note(f"Send clinicians' notes and adjudicators' reasons (up to {count:,}) to {address}? [y/N]")
    return sys.stdin.readline().strip().casefold() in ("y", "yes")


def _resumed(judge: Judge, args: Namespace, note: Note) -> Proposal | None:
    if args.again or not (proposal := proposals.open_proposal(judge)):
        return None
    advance(proposal)
    if proposal.stage == Stage.STOPPED:
        note(f"Proposal {proposal.pk} has stopped. {proposal.reason} Starting another.")
        return None
    if (
        args.send_notes not in (None, proposal.send_notes)
        or args.model not in ("", proposal.model)
        or _endpoint(args) not in (None, proposal.endpoint)
        or (args.item and set(args.item) != set(proposal.items))
    ):
        raise InputError(f"Proposal {proposal.pk} is open, with other settings. Add --again to discard it.")
    note(f"Going on with proposal {proposal.pk}.")
    proposals.resume(proposal, budget=args.budget, concurrency=args.concurrency)
    if proposal.stage == Stage.REVIEW and not args.review:
        note(str(estimate_trying(proposal)))
        proposals.try_guidance(proposal, [each.text for each in proposal.waiting])
    return proposal


def _edited(judge: Judge, args: Namespace, note: Note) -> Proposal:
    if args.again:
        raise InputError("--guidance edits the last proposal, so it cannot go with --again.")
    try:
        text = Path(args.guidance).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"{args.guidance} cannot be read: {cause}.") from None
    last = judge.proposals.filter(version=judge.version).order_by("pk").last()
    if not (proposal := proposals.open_proposal(judge) or last):
        raise InputError(f"{judge.name} has no proposal to edit. Make one with --review.")
    latest = proposal.candidates.filter(waits=True).first() or proposal.last_tried
    if proposal.stage in (Stage.TRIAL, Stage.OFFERED) and latest and latest.text == tidy(text):
        proposals.resume(proposal, budget=args.budget, concurrency=args.concurrency)
    else:
        proposals.try_guidance(proposal, [text], budget=args.budget, concurrency=args.concurrency)
        note(str(estimate_trying(proposal)))
    return proposal
