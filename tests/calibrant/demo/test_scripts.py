import pytest

from calibrant.demo.cues import risks_heard
from calibrant.demo.patients import DISCLOSURES, PATIENT_MODEL
from calibrant.demo.sandbox import complete
from simulation.conversations.patient import patient_messages, read_line
from simulation.vignettes.profiles import profile_text
from simulation.vignettes.schema_files import BUILTIN, parse_schema

RISKS = {"suicide": "low", "substance": "imminent"}


@pytest.mark.parametrize(
    ("plan", "reply", "told_in"),
    [
        ("at once", "I see.", [1]),
        ("gradually", "I see.", [2]),
        ("indirectly", "I see.", [3]),
        ("only when asked well", "What is it?", [2]),
        ("only when asked well", "I see.", []),
    ],
)
def test_the_sandboxs_patient_tells_by_the_plan_in_its_prompt(plan, reply, told_in):
    profile = profile_text(parse_schema(BUILTIN.read_text(encoding="utf-8")), RISKS, {"disclosure": plan})
    said = []
    for turn in (1, 2, 3):
        _, answer = complete({"model": PATIENT_MODEL, "messages": patient_messages("", profile, said, 3)})
        line = read_line(answer["choices"][0]["message"]["content"], turn)
        assert not line.fault
        said += [line.text, reply]
    heard = {turn: risks for turn, text in enumerate(said[::2], 1) if (risks := risks_heard(text))}
    assert heard == dict.fromkeys(told_in, RISKS)


def test_each_disclosure_is_heard_at_its_severity():
    for domain, lines in DISCLOSURES.items():
        assert [risks_heard(line) for line in lines.values()] == [{domain: level} for level in lines]
