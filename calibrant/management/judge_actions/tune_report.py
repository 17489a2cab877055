"""What `judge tune` prints."""

from analytics.guidance.models import Proposal
from analytics.guidance.stored import TrialResult
from analytics.stats.estimate import Estimate
from calibrant.management.base import Report

Stage = Proposal.Stage


def report(proposal: Proposal) -> Report:
    has_version = proposal.stage in (Stage.OFFERED, Stage.ACCEPTED)
    fell_short = proposal.last_tried if proposal.stage == Stage.NOT_OFFERED else None
    tried = proposal.offered if has_version else fell_short
    trial = tried.trial if tried else None
    version = tried.version.hash if has_version and tried and tried.version else None
    paused = proposal.run.pause_reason if proposal.run else None
    waiting = [each.text for each in proposal.waiting] if proposal.stage == Stage.REVIEW else []
    no_gain = Estimate.missing(proposal.reason or "No trial has finished yet.")
    document = {
        "version": version,
        "gain": trial.tuned.difference.model_dump() if trial else no_gain.as_json(),
        "accepted": proposal.stage == Stage.ACCEPTED,
        "proposal": proposal.pk,
        "stage": proposal.stage,
        "reason": proposal.reason or None,
        "items": proposal.items,
        "notes_sent": proposal.authors.exists(),
        "guidance": tried.text if tried else None,
        "candidates": waiting,
        "trial": trial.as_json() if trial else None,
        "spent": None if proposal.runs.exclude(calls_unpriced=0).exists() else proposal.spent,
        "paused": paused,
    }
    paragraphs = [f"Candidate {number}:\n{_printable(text)}" for number, text in enumerate(waiting, 1)]
    if tried and trial:
        paragraphs += [f"Guidance:\n{_printable(tried.text)}", _figures(proposal, trial)]
    endings: dict[str, str] = {
        Stage.REVIEW: "Run this again without --review to try these, or with --guidance FILE to try an edit.",
        Stage.OFFERED: f"Version {version} is offered. Add --accept to use it. {proposal.reason}".strip(),
        Stage.ACCEPTED: f"The judge {proposal.judge.name} is at version {version}.",
        Stage.NOT_OFFERED: f"Nothing is offered. {proposal.reason}",
        Stage.STOPPED: f"Tuning has stopped. {proposal.reason}",
    }
    paragraphs.append(endings.get(proposal.stage, f"Tuning is paused. {paused}"))
    return Report(document, "\n\n".join(paragraphs), ok=has_version or proposal.stage == Stage.REVIEW)


def _figures(proposal: Proposal, trial: TrialResult) -> str:
    kappa, gain, found = trial.tuned, trial.tuned.difference, trial.failures
    lines = [f"Tried on {trial.transcripts:,} tuning transcripts that the proposer did not read."]
    if gain.low is not None:
        lines.append(
            f"Kappa on {', '.join(proposal.items)}: {kappa.current.value:.2f} before, {kappa.candidate.value:.2f} "
            f"after. Gain {gain.value:+.2f} ({trial.percent} interval {gain.low:+.2f} to {gain.high:+.2f})."
        )
    lines.append(f"Failures found, of {found.marked:,}: {found.current:,} before, {found.candidate:,} after.")
    lines += [f"Warning: {_printable(warning)} Any gain may come from that." for warning in trial.warnings]
    return "\n".join(lines)


def _printable(text: str) -> str:
    """A model wrote it, and a terminal obeys control characters."""
    return "".join(each for each in text if each.isprintable() or each == "\n")
