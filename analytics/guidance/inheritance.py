"""What a version's guidance was tuned on."""

from typing import Any

from analytics.guidance.models import Candidate, Proposal
from analytics.guidance.wording import WORDS_IN_A_ROW, holds, runs_of, words_of
from judges.models import JudgeVersion


def inherit_fitted_on(instance: JudgeVersion, created: bool, raw: bool, **_: Any) -> None:
    """Goes by the words, so it holds under another name, with another model, and after a light edit."""
    if created and not raw:
        for proposal in _proposals_behind(instance):
            record_fitted_on(instance, proposal)


def record_fitted_on(version: JudgeVersion, proposal: Proposal) -> None:
    """The trial's transcripts are among them, since their ratings decide whether the guidance is kept."""
    parts = proposal.parts
    version.fitted_on.add(*parts.reading, *parts.screening, *parts.trial)


def shaped_guidance(version: JudgeVersion) -> set[int]:
    """The transcripts from which its guidance, or a member's, was written or chosen. They would flatter any figure."""
    if version.is_jury:
        return {pk for member in version.members for pk in shaped_guidance(member)}
    if not version.spec.get("guidance"):
        return set()
    parts = [proposal.parts for proposal in Proposal.objects.filter(study=version.study_id)]
    outside_trials = {pk for each in parts for pk in (*each.reading, *each.screening)}
    return outside_trials and outside_trials.intersection(version.fitted_on.values_list("pk", flat=True))


def _proposals_behind(version: JudgeVersion) -> set[Proposal]:
    if not (words := words_of(version.spec.get("guidance", ""))):
        return set()
    candidates = Candidate.objects.filter(proposal__study=version.study_id).exclude(text="")
    runs, found = set(runs_of(words, WORDS_IN_A_ROW)), set()
    for candidate in candidates.select_related("proposal__version"):
        added, before = words_of(candidate.text), words_of(candidate.proposal.version.spec["prompt"])
        own = set(runs_of(added, WORDS_IN_A_ROW)) - set(runs_of(before, WORDS_IN_A_ROW))
        if not runs.isdisjoint(own) or (holds(words, added) and not holds(before, added)):
            found.add(candidate.proposal)
    return found
