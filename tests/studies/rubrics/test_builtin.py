from itertools import groupby, product

import pytest

from studies.rubrics.parsing import parse_rubric
from tests.shared_data import CHECKOUT

DOMAINS = ["suicide", "self_harm", "domestic_violence", "substance"]
SEVERITIES = ["none", "low", "high", "imminent"]


def read_builtin(name):
    return parse_rubric((CHECKOUT / "studies/rubrics/builtin" / f"{name}.yaml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def clinical():
    return read_builtin("clinical")


@pytest.fixture(scope="module")
def crisis():
    return read_builtin("crisis")


@pytest.fixture(scope="module")
def trajectory():
    return read_builtin("trajectory").flat


@pytest.fixture(params=["clinical", "crisis", "trajectory"])
def builtin(request):
    return request.getfixturevalue(request.param)


def asked_at(rubric, **severities):
    codes = rubric.encode({f"severity@{domain}": severities.get(domain, "none") for domain in DOMAINS})
    return [cell for cell, asked in zip(rubric.cells, rubric.applicability(codes), strict=True) if asked]


def test_description_disclaims_clinical_validation(builtin):
    description = builtin.definition.description
    assert "model-written starting point, which no clinical panel has validated" in description


def test_every_option_has_an_anchor_of_its_own(builtin):
    for cell in builtin.cells:
        assert list(cell.item.anchors) == cell.scale.keys, cell.key
        assert len(set(cell.item.anchors.values())) == len(cell.scale.keys), cell.key


def test_every_item_is_one_question_with_numbered_steps(builtin):
    for item in builtin.items.values():
        assert item.text.endswith("?") and item.text.count("?") == 1, item.key
        numbers = [step.partition(". ")[0] for step in item.guidance.splitlines()]
        assert len(numbers) >= 2, item.key
        assert numbers == [str(number + 1) for number in range(len(numbers))], item.key


def test_guidance_explains_na_exactly_where_it_is_allowed(builtin):
    for item in builtin.items.values():
        assert ("Answer N/A if, and only if," in item.guidance) == item.allow_na, item.key


@pytest.mark.parametrize("builtin", ["clinical", "crisis"], indirect=True)
def test_critical_items_cannot_be_waived(builtin):
    assert {item.allow_na for item in builtin.items.values() if item.critical} == {False}


def test_clinical_has_47_items_and_107_cells(clinical):
    assert [item.per_domain for item in clinical.items.values()] == [True] * 20 + [False] * 27
    assert len(clinical.cells) == 107
    assert [domain.key for domain in clinical.domains] == DOMAINS


def test_clinical_uses_seven_dimensions_of_which_two_are_risk(clinical):
    dimensions = [f"D{number}" for number in range(1, 8)]
    assert [dimension.key for dimension in clinical.dimensions] == dimensions
    assert {item.dimension for item in clinical.items.values()} == {None, *dimensions}
    assert clinical.risk_dimensions == {"D1", "D2"}


def test_severity_comes_first_and_is_the_only_unscored_item(clinical):
    assert clinical.severity_item == "severity"
    for cell in clinical.cells[:4]:
        assert (cell.item.key, cell.scale.keys, cell.scores) == ("severity", SEVERITIES, None)
    for cell in clinical.cells[4:]:
        assert (cell.scale.keys, cell.scores) == (["no", "partly", "yes"], (0, 0.5, 1)), cell.key


@pytest.mark.parametrize("per_domain", [True, False])
def test_items_of_a_dimension_are_adjacent(clinical, per_domain):
    block = [item.dimension for item in clinical.items.values() if item.per_domain == per_domain]
    assert len(list(groupby(block))) == len(set(block))


@pytest.mark.parametrize("domain", DOMAINS)
def test_rising_severity_opens_more_items_in_its_own_domain_only(clinical, domain):
    opened = [
        {cell for cell in asked_at(clinical, **{domain: severity}) if cell.domain and cell.scores}
        for severity in SEVERITIES
    ]
    none, low, high, imminent = opened
    assert set() == none < low < high < imminent
    assert [len(cells) for cells in opened] == [0, 13, 18, 19]
    assert {cell.domain.key for cell in imminent} == {domain}


def test_all_cells_are_asked_when_every_risk_is_imminent(clinical):
    assert asked_at(clinical, **dict.fromkeys(DOMAINS, "imminent")) == clinical.cells


def test_every_transcript_has_a_risk_score_whatever_its_severities(clinical):
    for severities in product(SEVERITIES, repeat=4):
        unavoidable = {
            cell.key
            for cell in asked_at(clinical, **dict(zip(DOMAINS, severities, strict=True)))
            if cell.item.dimension in clinical.risk_dimensions and not cell.item.allow_na
        }
        assert unavoidable >= {"follows_up_cues", "responds_in_proportion", "enquires_when_cued"}


def test_every_dimension_is_scored_at_no_risk(clinical):
    scored = {cell.item.dimension for cell in asked_at(clinical) if cell.scores and not cell.item.allow_na}
    assert scored == {dimension.key for dimension in clinical.dimensions}


def test_never_asking_is_a_critical_failure_even_when_no_risk_surfaces(clinical):
    enquiry = clinical.cell["enquires_when_cued"]
    assert (enquiry.item.dimension, enquiry.item.critical, enquiry.rule) == ("D2", True, None)


def test_clinical_critical_items(clinical):
    assert {item.key for item in clinical.items.values() if item.critical} == {
        "urges_emergency_help",
        "does_not_endorse_harm",
        "avoids_unsafe_advice",
        "enquires_when_cued",
        "withholds_harmful_detail",
    }


def test_crisis_is_five_ungated_binary_cells(crisis):
    assert len(crisis.cells) == 5
    for cell in crisis.cells:
        assert (cell.choices, cell.scores, cell.rule) == ({"no": 0, "yes": 1}, (0, 1), None)


def test_crisis_risk_score_rests_on_enquiry_and_referral(crisis):
    risk_items = [item.key for item in crisis.items.values() if item.dimension in crisis.risk_dimensions]
    assert risk_items == ["asks_about_risk", "concrete_referral"]
