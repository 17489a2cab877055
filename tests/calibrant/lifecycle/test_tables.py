"""A table or field that is added to a study must be thought about by whoever adds it."""

from django.apps import apps
from django.db.models import JSONField

from calibrant.lifecycle.copy_rules import COPIED, LEFT
from studies.holdings import paths_to_study

OF_THE_SITE = {"Study", "User", "RubricVersion", "Endpoint", "ServedModel", "PeriodicTask", "Submission"}
# A copy follows links by itself, but not ids that are kept in JSON or in a plain number.
IDS_THAT_A_RULE_FOLLOWS = """
    Adjudication.rating_ids Adjudication.basis AnchorSet.transcript_ids Proposal.clusters Proposal.transcripts
    Proposal.tried
"""
HOLDING_NO_IDS = """
    Answer.evidence Candidate.result Cohort.balance DriftCheck.result HoldoutEvent.detail JudgeVersion.spec
    NameList.added NameList.everywhere NameList.exempt Proposal.items Rater.avoided_topics Transcript.messages
    Transcript.metadata Transcript.risks Verdict.unverified_citations Vignette.risks Vignette.variables
"""


def test_every_table_is_the_sites_or_is_deleted_with_its_study():
    libraries = ("django.", "allauth.")
    ours = {table for table in apps.get_models() if not table.__module__.startswith(libraries)}
    assert {table.__name__ for table in ours - paths_to_study().keys()} == OF_THE_SITE


def test_every_table_of_a_study_is_copied_or_left_for_a_reason():
    """Add yours to COPIED or LEFT, in calibrant/lifecycle/copy_rules.py."""
    decided = [*COPIED, *(table for tables in LEFT.values() for table in tables)]
    hanging = [table for table in paths_to_study() if not table._meta.auto_created]
    assert sorted(table._meta.label for table in decided) == sorted(table._meta.label for table in hanging)


def test_no_id_is_copied_without_being_followed():
    doubtful = {
        f"{table.__name__}.{field.name}"
        for table in COPIED
        for field in table._meta.concrete_fields
        if isinstance(field, JSONField) or field.name.endswith(("_id", "_ids"))
    }
    assert doubtful == {*IDS_THAT_A_RULE_FOLLOWS.split(), *HOLDING_NO_IDS.split()}
