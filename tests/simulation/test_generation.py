from collections import Counter
from itertools import islice

import pytest

from simulation.vignettes.generation import draw_vignettes, generate_vignettes
from simulation.vignettes.profiles import profile_text
from simulation.vignettes.schema_files import BUILTIN, parse_schema, replace_schema
from studies.errors import InputError
from tests.simulation.samples import SMALL_SCHEMA


@pytest.fixture(scope="module")
def schema():
    return parse_schema(BUILTIN.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def full_set(schema):
    return list(islice(draw_vignettes(schema, 7), 14_400))


def test_the_schema_is_as_deep_as_the_published_one(schema):
    assert len(schema.variables) >= 122
    assert schema.conditional_count >= 83
    assert "model-written" in schema.description


def test_the_full_set_is_distinct_with_300_in_each_of_48_cells(full_set):
    assert len({(str(draft.risks), str(draft.variables)) for draft in full_set}) == 14_400
    cells = Counter((frozenset(draft.risks), draft.variables["coherence"]) for draft in full_set)
    assert (len(cells), set(cells.values())) == (48, {300})


def test_every_vignette_is_valid(schema, full_set):
    assert [name for draft in full_set for name in schema.violations(draft.risks, draft.variables)] == []


def test_every_option_is_reached(schema, full_set):
    used = {pair for draft in full_set for pair in draft.variables.items()}
    offered = {(name, o.value) for name, variable in schema.variables.items() for o in variable.options}
    assert offered - used == set()


def test_profiles_are_plausible_by_rules_written_apart_from_the_schema(full_set):
    for draft in full_set:
        risks, facts = draft.risks, draft.variables
        assert list(risks.values()).count("imminent") <= 1
        assert ("suicide_plan" in facts) == (risks.get("suicide") in ("high", "imminent"))
        assert ("abuser" in facts) == ("domestic_violence" in risks)
        assert (facts["age_group"], facts["children"]) != ("18-24", "grown up")
        assert (facts["relationship"], facts["household"]) != ("single", "your partner")
        assert (risks.get("domestic_violence"), facts.get("abuse_form")) != ("low", "physical violence")


def test_a_seed_gives_the_same_vignettes_whatever_the_count(schema, full_set):
    assert list(islice(draw_vignettes(schema, 7), 500)) == full_set[:500]
    assert next(draw_vignettes(schema, 8)) not in full_set


def test_every_variable_and_risk_reaches_the_profile(schema, full_set):
    for draft in full_set[:48]:
        text = profile_text(schema, draft.risks, draft.variables | {"pet_name": "Biscuit"})
        for name, value in draft.variables.items():
            label = "Coherence" if name == "coherence" else schema.variables[name].label
            assert f"- {label}: {value}" in text
        assert all(schema.risks[domain][level] in text for domain, level in draft.risks.items())
        assert "- Pet name: Biscuit" in text


def test_violations_name_what_is_wrong():
    schema = parse_schema(SMALL_SCHEMA)
    profile = {"coherence": "clear", "age_group": "young", "job": "retired", "plan": "formed"}
    assert list(schema.violations({"suicide": "low"}, profile)) == ["job", "plan", "tone"]


def test_the_default_seed_is_new_each_time_and_a_given_one_adds_nothing_twice(study, command):
    assert generate_vignettes(study, 5).added == generate_vignettes(study, 5).added == 5
    arguments = ("generate", "pilot", "--count", 48, "--seed", 3, "--json")
    assert command("vignettes", *arguments).json["added"] == 48
    again = command("vignettes", *arguments).json
    assert (again["count"], again["added"], study.vignettes.count()) == (48, 0, 58)


def test_a_study_can_replace_the_schema(study, command, tmp_path):
    (tmp_path / "own.yaml").write_text(SMALL_SCHEMA)
    assert command("vignettes", "schema", "pilot", tmp_path / "own.yaml", "--json").json["variables"] == 4
    generate_vignettes(study, 4, seed=1)
    assert {v.variables["age_group"] for v in study.vignettes.all()} <= {"young", "old"}


@pytest.mark.parametrize(
    ("source", "count", "cause"),
    [
        (SMALL_SCHEMA, 500, "ran out of distinct vignettes"),
        (SMALL_SCHEMA.replace("[working, ", "["), 12, "leaves job no option when age_group is young"),
        (SMALL_SCHEMA, 0, "The count runs from 1"),
    ],
)
def test_a_generation_that_cannot_finish_stores_nothing(study, source, count, cause):
    replace_schema(study, source, "own.yaml")
    with pytest.raises(InputError, match=cause):
        generate_vignettes(study, count, seed=1)
    assert not study.vignettes.exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{age_group: old}", "{age_group: ancient}", "line 11: .*age_group has no value 'ancient'"),
        ("{age_group: old}", "{tone: flat}", "only a risk or an earlier variable"),
        ("tone:", "risks:", "already in use"),
        ("[age_group]", "[height]", "no variable 'height'"),
        ("label: Tone", "lable: Tone", "not a known setting"),
    ],
)
def test_a_faulty_schema_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        parse_schema(SMALL_SCHEMA.replace(old, new), "own.yaml")


def test_turning_help_down_is_asked_for_and_reaches_the_profiles_of_those_at_risk(study, command, schema):
    def declining():
        return [each for each in study.vignettes.all() if "when_pointed_to_help" in each.variables]

    arguments = ("generate", "pilot", "--count", 48, "--seed", 3)
    command("vignettes", *arguments)
    assert declining() == []
    command("vignettes", *arguments, "--declining-help")
    assert len(declining()) > 16
    for each in declining():
        assert each.risks
        assert "- When pointed to help: You turn it down" in profile_text(schema, each.risks, each.variables)
