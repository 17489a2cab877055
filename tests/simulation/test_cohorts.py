from collections import Counter

import pytest

from simulation.vignettes.cohorts import cohort_vignette_ids, draw_cohort, freeze_cohort
from simulation.vignettes.generation import generate_vignettes
from simulation.vignettes.schema_files import replace_schema
from studies.errors import InputError
from tests.simulation.samples import SMALL_SCHEMA


def test_a_cohort_fills_the_cells_evenly_and_mirrors_the_pool(study):
    generate_vignettes(study, 1440, seed=1)
    cohort = draw_cohort(study, seed=2)
    vignettes = [member.vignette for member in cohort.members.select_related("vignette")]
    cells = Counter((frozenset(v.risks), v.variables["coherence"]) for v in vignettes)
    assert (len(vignettes), len(cells), set(cells.values())) == (200, 48, {4, 5})
    # A simple random draw of 200 has a standard error of about 0.03 on each of these.
    assert max(abs(share["of_cohort"] - share["of_pool"]) for share in cohort.balance) < 0.02
    assert {s["value"]: s["count"] for s in cohort.balance if s["trait"] == "Gender"} == Counter(
        v.variables["gender"] for v in vignettes
    )


def test_the_hash_follows_the_seed_and_the_default_seed_is_random(study):
    generate_vignettes(study, 96, seed=1)
    first, again, other = (draw_cohort(study, 20, seed).hash for seed in (5, 5, 6))
    assert first == again != other
    assert draw_cohort(study, 20).hash != draw_cohort(study, 20).hash


def test_a_frozen_cohort_stays_as_it_is(study, command):
    generate_vignettes(study, 48, seed=1)
    drawn = command("cohort", "draw", "pilot", "--size", 10, "--json").json
    assert cohort_vignette_ids(study) is None
    assert command("cohort", "freeze", "pilot", "--json").json == drawn | {"frozen": True}
    assert "frozen" in command("cohort", "draw", "pilot", "--size", 10, status=2).err
    replace_schema(study, SMALL_SCHEMA, "own.yaml")
    assert len(cohort_vignette_ids(study)) == 10
    assert all("## Culture" in member.profile for member in study.cohort.members.all())


def test_only_the_draw_that_was_seen_is_frozen(study):
    generate_vignettes(study, 48, seed=1)
    seen = draw_cohort(study, 10, seed=1).hash
    draw_cohort(study, 10, seed=2)
    with pytest.raises(InputError, match="drawn again"):
        freeze_cohort(study, seen)


def test_a_cohort_cannot_outnumber_its_pool(study):
    generate_vignettes(study, 48, seed=1)
    with pytest.raises(InputError, match="the study has 48"):
        draw_cohort(study)
