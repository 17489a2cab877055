"""Erasing what tuning kept of a transcript, or of a person's notes. Figures and costs stay."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from analytics.guidance.models import Candidate, Proposal
from analytics.guidance.proposals import discard
from judges.models import JudgeVersion
from runs.erasing import erase_replies
from runs.models import Run, WorkItem
from studies.accounts.models import User
from studies.errors import InputError
from studies.hashing import content_hash
from studies.lifecycle import locked
from studies.models import Study
from studies.transcripts.models import Transcript


def erase_transcript_from_tuning(transcript: Transcript, taught: list[JudgeVersion]) -> None:
    """`taught` had it as a worked example, and may have quoted it in any reason that the proposer read."""
    touched = Proposal.objects.filter(Q(read=transcript) | Q(version__in=taught))
    _erase(touched, "A transcript that it drew on was erased.")


def erase_notes_from_tuning(user: User) -> None:
    for study in Study.objects.filter(proposals__send_notes=True).distinct().order_by("pk"):
        # A proposal that is choosing its notes ends first, and a later one finds none.
        with locked(study):
            _erase(study.proposals.filter(authors=user), "A person whose notes it read was anonymised.")


def _erase(touched: QuerySet[Proposal], reason: str) -> None:
    proposals = list(touched.distinct())
    runs = Run.objects.filter(proposals__in=proposals)
    if busy := runs.filter(Q(state=Run.State.RUNNING) | Q(leases__expires_at__gt=timezone.now())).first():
        raise InputError(f"Run {busy.pk} is making calls. Pause it, or let it finish, and then erase.")
    erase_replies(WorkItem.objects.filter(run__in=runs.filter(kind="guidance")))
    # What a judge was moved to stays: it was checked for quotations and names, and results rest on its hash.
    unused = Candidate.objects.filter(proposal__in=proposals, version__judges=None)
    versions = list(JudgeVersion.objects.filter(candidates__in=unused).distinct())
    unused.update(text="", waits=False)
    for proposal in proposals:
        if proposal.stage != Proposal.Stage.ACCEPTED:
            discard(proposal, reason)
    for version in versions:
        # Another proposal may have come to the same words by itself.
        if not version.candidates.exclude(text="").exists():
            _erase_version(version)


def _erase_version(version: JudgeVersion) -> None:
    erase_replies(WorkItem.objects.filter(run__judging__version=version))
    version.spec |= {"prompt": "", "guidance": "", "guidance_erased": version.pk}
    # Under its old hash, the same guidance would lead back to this empty version.
    version.hash = content_hash(version.spec)
    version.save(update_fields=["spec", "hash"])
