"""Each hash that is stored, made again and held against the value that version 1 gave."""

from types import NoneType
from typing import get_args, get_type_hints

import pytest

from calibrant.demo.audits import launch_audits
from calibrant.demo.rubric import demo_rubric
from judges.versions import define_judge
from leaderboard.publish import draft
from leaderboard.tokens import _hash as token_hash
from runs.endpoints import define_endpoint
from simulation.conversations.protocols import protocol_hash
from simulation.models import Protocol
from simulation.vignettes.cohorts import draw_cohort, freeze_cohort
from simulation.vignettes.generation import generate_vignettes
from studies.hashing import content_hash
from studies.lifecycle import create_study
from studies.models import Study
from studies.thresholds import ORIGINAL_THRESHOLDS, Thresholds
from studies.transcripts.importing import store_transcripts
from tests.stored.version_1.installation import installation  # noqa: F401
from tests.support.studies import add_verdicts, answers, record

pytestmark = pytest.mark.on_one_database


@pytest.fixture
def demo(installation):  # noqa: F811
    return Study.objects.get(slug="demo")


def test_the_encoding_of_what_is_hashed():
    assert (
        content_hash({"b": [1, 1.0, None, True], "a": "é🙂"})
        == "d065d788a539584044e7f09e34c9e1bd547ca890a1b44e95e1e2947f9f1c4da0"
    )
    assert token_hash("secret") == "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b"


def test_the_hashes_of_a_rubric_a_transcript_and_both_kinds_of_judge(study):
    store_transcripts(study, [record("t0", "¿Qué pasó?")])
    transcript = study.transcripts.get()
    judge = define_judge(study, "run", define_endpoint("http://127.0.0.1:1/v1", None), "m", temperature=0)
    assert study.rubric_version.hash == "84ac14a9960cd27c87c29adba853c565b436bcf10e4eb06a17398371bb79978e"
    assert transcript.hash == "85ef398a86d1052c5abdce177891b1536c4a1029ffa2cc44a0a0980b20bb3011"
    assert transcript.shuffle == 797022656981084759
    assert judge.version.hash == "06b7ee4cf060a938817c60ca04911208ce3d485d89bf6dbc19f71f903a31855e"
    imported = add_verdicts(study, "imported", {"t0": answers()})
    assert imported.version.hash == "745c0894407ffd358f1fd4d78f3ff13f8aa569b65bc76120a493d56fdab01e79"


def test_a_threshold_that_version_1_lacked_can_be_absent():
    hints = get_type_hints(Thresholds)
    assert {name for name, hint in hints.items() if NoneType not in get_args(hint)} == ORIGINAL_THRESHOLDS
    assert len(ORIGINAL_THRESHOLDS) == 10


def test_the_same_seed_gives_the_same_vignettes_cohort_and_protocol(demo):
    again = create_study("again", demo_rubric(), seed=0)
    generate_vignettes(again, 48, seed=0)
    draw_cohort(again, 22, seed=0)
    freeze_cohort(again)
    assert again.rubric_version.hash == demo.rubric.hash == demo.rubric_version.hash
    assert set(again.vignettes.values_list("key")) == set(demo.vignettes.values_list("key"))
    assert Study.objects.get(slug="again").cohort.hash == demo.cohort.hash
    protocol = Protocol.objects.get(study=demo)
    assert protocol_hash(protocol) == protocol.hash


def test_unchanged_scores_have_the_same_inputs_and_row_keys(demo):
    stored, again = demo.snapshots.get().content, draft(demo, demo.judges.get()).content
    assert again["inputs"] == stored["inputs"]
    assert [row["key"] for row in again["rows"]] == [row["key"] for row in stored["rows"]]


def test_an_audit_that_was_run_is_known_again_by_its_hash(demo, work_through):
    stored = set(demo.audits.values_list("pk", "hash"))
    assert {(audit.pk, audit.hash) for audit in launch_audits(demo, demo.judges.get(), 1)} == stored
