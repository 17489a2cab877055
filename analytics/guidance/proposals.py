"""What an admin does with a proposal: starts it, resumes it, edits it, and accepts or discards it."""

from collections.abc import Sequence

from analytics.correction.set_aside import warning_about
from analytics.guidance.checks import check_edit, tidy
from analytics.guidance.models import Proposal
from analytics.guidance.planning import plan_tuning
from analytics.guidance.stages import advance, move
from judges.jobs import endpoint_of
from judges.models import Judge
from judges.versions import name_version
from runs import control
from runs.endpoints import model_name, served_model
from runs.estimates import no_price
from runs.models import Endpoint
from studies.accounts.models import User
from studies.advice import Advice
from studies.errors import InputError
from studies.lifecycle import locked

Stage = Proposal.Stage
EDITABLE = (Stage.REVIEW, Stage.OFFERED, Stage.NOT_OFFERED)
OPEN = (*Proposal.WORKING, Stage.REVIEW, Stage.OFFERED)


def open_proposal(judge: Judge) -> Proposal | None:
    """The one for the version in use that is under way, or awaits the admin."""
    return judge.proposals.filter(version=judge.version_id, stage__in=OPEN).order_by("pk").last()


def start_tuning(
    judge: Judge,
    actor: User | None = None,
    *,
    send_notes: bool = False,
    review: bool = False,
    endpoint: Endpoint | None = None,
    model: str = "",
    items: Sequence[str] = (),
    budget: float | None = None,
    concurrency: int | None = None,
) -> Proposal:
    """`send_notes` is the admin's consent. Without `items`, the weakest are tuned."""
    study = judge.study
    if unknown := [key for key in items if key not in study.rubric.items]:
        raise InputError(f"The rubric has no item {unknown[0]!r}.")
    with locked(study):
        plan = plan_tuning(judge, endpoint, model)
        _require_no_other(judge)
        proposal = Proposal(
            study=study,
            judge=judge,
            version=judge.version,
            endpoint=endpoint or endpoint_of(judge.version),
            model=model_name(model or judge.version.model),
            send_notes=send_notes,
            review=review,
            items=list(dict.fromkeys(items)),
            clusters=plan.clusters.as_json(),
            transcripts=plan.transcripts.as_json(),
            created_by=actor,
        )
        _set_limits(proposal, budget, concurrency)
        proposal.save()
        advance(proposal)
    return proposal


def resume(proposal: Proposal, *, budget: float | None = None, concurrency: int | None = None) -> None:
    """A budget is for the whole proposal, with what it has spent. A limit that is None stays as it was."""
    with locked(proposal.study):
        advance(proposal)
        _set_limits(proposal, budget, concurrency)
        proposal.save()
        if run := proposal.run:
            left = None if budget is None else max(budget - (proposal.spent - run.spent), 0.0)
            control.resume_run(run, concurrency=concurrency, budget=left)


def try_guidance(
    proposal: Proposal, texts: Sequence[str], *, budget: float | None = None, concurrency: int | None = None
) -> None:
    """Puts these in place of the waiting candidates, or tries them after an earlier trial."""
    wanted = list(dict.fromkeys(filter(None, map(tidy, texts))))
    if not wanted:
        raise InputError("There is no guidance to try.")
    require_editable(proposal)
    known = set(proposal.candidates.values_list("text", flat=True))
    # This reads every transcript, so it is done before the study is locked.
    for text in set(wanted) - known:
        check_edit(proposal, text)
    with locked(proposal.study):
        proposal.refresh_from_db()
        require_editable(proposal)
        _require_no_other(proposal.judge, but=proposal)
        if proposal.candidates.filter(text__in=wanted, trial_number__isnull=False).exists():
            raise InputError("That guidance has had its trial. Change it to try again.")
        proposal.candidates.update(waits=False)
        for text in wanted:
            proposal.candidates.update_or_create(
                text=text, defaults={"waits": True}, create_defaults={"edited": True}
            )
        _set_limits(proposal, budget, concurrency)
        move(proposal, Stage.SCREENING)
        proposal.save()
        advance(proposal)


def sample_warning(proposal: Proposal) -> str:
    """What the version on offer loses of a sample for corrected scores, which may be newer than the proposal."""
    tried = proposal.offered if proposal.stage == Stage.OFFERED else None
    return warning_about(tried.version) if tried and tried.version else ""


def accept(proposal: Proposal, shown: str = "") -> Judge:
    """Moves the judge to the offered version, which keeps the verdicts that tuning paid for.

    `shown` is the hash that the admin saw: another's edit may have replaced the offer since.
    """
    with locked(proposal.study):
        proposal.refresh_from_db()
        tried = proposal.offered
        if proposal.stage != Stage.OFFERED or not (tried and tried.version):
            raise InputError("This proposal has no version on offer.")
        if shown not in ("", tried.version.hash):
            raise InputError("Other guidance has been tried since that page was opened. Read it first.")
        _require_unchanged(proposal)
        move(proposal, Stage.ACCEPTED)
        proposal.save()
        return name_version(proposal.study, proposal.judge.name, tried.version)


def discard(proposal: Proposal, reason: str = "It was discarded.") -> None:
    with locked(proposal.study):
        proposal.refresh_from_db()
        if proposal.stage == Stage.ACCEPTED:
            raise InputError("This proposal was accepted. Go back to the earlier version to undo that.")
        if proposal.run:
            control.cancel_run(proposal.run)
        proposal.run = None
        move(proposal, Stage.STOPPED, reason)
        proposal.save()


def _set_limits(proposal: Proposal, budget: float | None, concurrency: int | None) -> None:
    control.check_limits(concurrency, budget)
    proposal.concurrency = concurrency or proposal.concurrency
    if budget == control.NO_BUDGET:
        proposal.budget = None
    elif budget is not None:
        called = [
            (proposal.endpoint, proposal.model),
            (endpoint_of(proposal.version), proposal.version.model),
        ]
        if unpriced := [model for each in called if not (model := served_model(*each)).is_priced]:
            raise InputError(no_price(unpriced))
        proposal.budget = budget


def _require_no_other(judge: Judge, but: Proposal | None = None) -> None:
    if (other := open_proposal(judge)) and other != but:
        raise InputError(
            Advice(
                f"{judge.name} already has proposal {other.pk} open.",
                "Finish it or discard it first.",
                command="Add --again to discard it and start another.",
            )
        )


def require_editable(proposal: Proposal) -> None:
    if proposal.stage not in EDITABLE or not proposal.items:
        raise InputError("Guidance can be edited once it has been proposed, and while no trial is under way.")
    _require_unchanged(proposal)


def _require_unchanged(proposal: Proposal) -> None:
    if proposal.version.spec["rubric"] != proposal.study.rubric_version.hash:
        raise InputError("The rubric has changed since this proposal. Define the judge again, and tune that.")
    if proposal.judge.version_id != proposal.version_id:
        raise InputError(
            f"{proposal.judge.name} has moved to another version since this proposal. Go back to version "
            f"{proposal.version.hash[:8]}, or tune the one in use."
        )
