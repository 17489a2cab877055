import pytest

from studies.errors import InputError
from studies.rubrics.editing import reword_item
from studies.rubrics.parsing import parse_rubric

# A tilde marks each space of the layout.
LAYOUT = """name:~Pasted
scales:
~~met:~{level:~ordinal,~options:~[{key:~no},~{key:~not~sure}]}~# A comment
items:
~~-~key:~asks~
~~~~scale:~met
~~~~text:~Est-ce clair\xa0? Oui ou non\xa0?
~~~~anchors:
~~~~~~no:~Never.
"""
PLAIN, PASTED = (LAYOUT.replace("~", space) for space in " \xa0")


def test_no_break_spaces_in_the_layout_and_in_keys_are_spaces_and_those_in_prose_stay():
    assert parse_rubric(PASTED).hash == parse_rubric(PLAIN).hash
    assert parse_rubric(PASTED).items["asks"].text == "Est-ce clair\xa0? Oui ou non\xa0?"


def test_a_rubric_that_needs_no_mending_keeps_all_its_text():
    rubric = parse_rubric(PLAIN + "    guidance: |\n      Note:\xa0this,\xa0too\n")
    assert rubric.items["asks"].guidance == "Note:\xa0this,\xa0too"


def test_a_pasted_rubric_can_be_reworded_and_its_faults_keep_their_lines():
    reworded = reword_item(PASTED, 0, text="Is it clear?", guidance="", anchors={})
    assert parse_rubric(reworded).items["asks"].text == "Is it clear?"
    with pytest.raises(InputError, match="line 6: items > #1 > scale"):
        parse_rubric(PASTED.replace("scale:\xa0met", "scale:\xa0other"))


def test_a_level_may_have_capitals():
    assert parse_rubric(PLAIN.replace("ordinal", "Ordinal")).hash == parse_rubric(PLAIN).hash
