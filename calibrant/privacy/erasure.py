"""Erasing a transcript's text, and all that may quote it. Its id, hash, ratings and verdicts stay."""

from django.db.models import F, Q
from django.utils import timezone

from analytics.covariates import DEMOGRAPHICS, reply_length
from analytics.guidance.erasing import erase_transcript_from_tuning
from analytics.judge_tests.launching import erase_from_judge_tests
from analytics.scoring.vignettes import TRAITS
from annotate.holding_saves import hold_new_assignments
from annotate.models import Answer, Assignment, Rating
from audits.awareness.metrics import SHOWS_REASONING
from audits.awareness.scanning import companion_of
from audits.erasing import erase_from_audits
from calibrant.privacy.scrubbing import scrub_storage
from calibrant.uploads.lifecycle import forget_uploads
from calibrant.uploads.waiting_exports import forget_exports
from judges.models import JudgeVersion, Seat
from judges.verdicts import calls_of
from runs.batches.control import erase_from_batches
from runs.erasing import ERASED, erase_calls, erase_replies
from runs.models import WorkItem
from runs.quiet import require_no_calls
from simulation.models import Conversation
from simulation.realism.checks import stop_checks
from studies.accounts.access import roles_in
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import record
from studies.committed_imports import finish_import
from studies.computed.cache import forget_all
from studies.editions import other_editions
from studies.errors import InputError
from studies.hidden import discard_hidden
from studies.lifecycle import locked
from studies.models import Role, Study
from studies.rubrics.library import history_of
from studies.transcripts.models import Transcript
from studies.transcripts.turns import ROLES_KEPT, roles_of


def erase_transcripts(study: Study, keys: list[str], actor: User | None = None) -> int:
    """All of them or none, here and in the editions that `actor` is an admin of.

    Returns how many had not been erased before in this one.
    """
    with locked(study):
        found = set(study.transcripts.filter(key__in=keys).values_list("key", flat=True))
        if unknown := [key for key in keys if key not in found]:
            raise InputError(f"The study has no transcript {unknown[0]!r}. Nothing was erased.")
        erased = _erase_in(study, keys, actor)
        for edition, same in _in_other_editions(study, keys).items():
            if _may_erase_in(edition, actor):
                with locked(edition):
                    _erase_in(edition, same, actor)
        scrub_storage()
    forget_all()
    return erased


def reach_of_erasure(study: Study, keys: list[str], actor: User | None = None) -> str:
    """In words, what erasing these does in the study's other editions. Ask before erasing."""
    having = list(_in_other_editions(study, keys))
    reached = [each.slug for each in having if _may_erase_in(each, actor)]
    others = [each.slug for each in having if each.slug not in reached]
    sentences = [
        (reached, "Their copies in these editions are erased too: {}."),
        (others, "These editions still hold copies, which an admin of theirs must erase: {}."),
    ]
    return " ".join(words.format(", ".join(slugs)) for slugs, words in sentences if slugs)


def _in_other_editions(study: Study, keys: list[str]) -> dict[Study, list[str]]:
    """By id and hash, since another edition may use an id for another conversation."""
    wanted = set(study.transcripts.filter(key__in=keys).values_list("key", "hash"))
    found = {}
    for edition in other_editions(study):
        finish_import(edition)
        held = edition.transcripts.filter(key__in=keys, erased_at=None).values_list("key", "hash")
        if same := [key for key, _ in wanted.intersection(held)]:
            found[edition] = same
    return found


def _may_erase_in(edition: Study, actor: User | None) -> bool:
    return actor is None or Role.ADMIN in roles_in(edition, actor)


def _erase_in(study: Study, keys: list[str], actor: User | None) -> int:
    # A reply that is still on its way would bring the text back.
    require_no_calls(study.runs.all(), "erase")
    discard_hidden([study])
    hold_new_assignments(study)
    fresh = list(study.transcripts.filter(key__in=keys, erased_at=None))
    for transcript in fresh:
        _erase_raters_words(transcript)
        _erase_models_words(transcript)
        _erase_text(transcript)
        record(Action.CHANGED, "the text, by erasing it, of", study=study, actor=actor, transcript=transcript)
    forget_uploads(study)
    forget_exports([study])
    stop_checks(study.realism_tasks.all(), "A transcript that it may have been reading was erased.")
    # The awareness scanner reads copies, which have the same ids in a study of their own.
    companion = companion_of(study)
    if companion and companion.transcripts.filter(key__in=keys).exists():
        with locked(companion):
            _erase_in(companion, keys, actor)
    return len(fresh)


def _erase_text(transcript: Transcript) -> None:
    # What later leaderboards and bias checks are computed from stays: measurements and categories.
    kept = {
        name: value
        for name, value in transcript.metadata.items()
        if name in {*DEMOGRAPHICS, *TRAITS, "cost_usd", SHOWS_REASONING}
    }
    if any(version.rubric.has_turns for version in history_of(transcript.study.rubric_version)):
        kept[ROLES_KEPT] = roles_of(transcript)
    transcript.metadata = kept | {"reply_length": reply_length(transcript)}
    transcript.messages, transcript.erased_at = [], timezone.now()
    transcript.save(update_fields=["messages", "metadata", "erased_at"])


def _erase_raters_words(transcript: Transcript) -> None:
    assignments = transcript.assignments.all()
    # First, so that a save under way ends before its note is cleared, and an open page can save no more.
    assignments.update(edits=F("edits") + 1, last_tab="")
    assignments.filter(state=Assignment.State.OPEN).update(state=Assignment.State.WITHDRAWN)
    assignments.filter(state=Assignment.State.TOP_UP).update(state=Assignment.State.DONE)
    Rating.objects.filter(assignment__transcript=transcript).update(note="")
    Answer.objects.filter(rating__assignment__transcript=transcript).update(evidence=[])
    transcript.adjudications.update(reason="")


def _erase_models_words(transcript: Transcript) -> None:
    taught = list(JudgeVersion.objects.filter(examples=transcript))
    conversations = Conversation.objects.filter(transcript=transcript).values("pk")
    erase_replies(
        WorkItem.objects.filter(
            Q(run__kind="judge", subject_id=transcript.pk)
            | Q(run__kind="simulation", subject_id__in=conversations)
            # A judge that was shown it as an example may quote it in any reply.
            | Q(run__judging__version__in=taught)
        )
    )
    erase_from_audits(transcript, taught)
    erase_transcript_from_tuning(transcript, taught)
    erase_from_judge_tests(transcript, taught)
    for version in taught:
        # So may its replies in a jury's run, where the other members' are left as they are.
        juries = Seat.objects.filter(member=version).values("jury")
        erase_from_batches(WorkItem.objects.filter(run__judging__version__in=juries))
        calls = calls_of(version)
        WorkItem.objects.filter(pk__in=calls.values("item")).exclude(failure="").update(failure=ERASED)
        erase_calls(calls)
        examples = [each for each in version.spec["examples"] if each["transcript"] != transcript.key]
        version.spec |= {"examples": examples, "example_erased": True}
        version.save(update_fields=["spec"])
