import re

from hypothesis import given, settings
from hypothesis import strategies as st

from studies.transcripts.blinding import _end_markers

# Stored highlights count from what this cut. It takes quadratic time.
RELEASED = re.compile(r"\s*\[CONVERSATION ENDED[^\]\n]*\]")


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["[CONVERSATION ENDED", *"]] \n\x1c\xa0a"]), min_size=6).map("".join))
def test_the_same_text_is_cut_as_in_the_first_release(text):
    assert [cut[:2] for cut in _end_markers(text)] == [found.span() for found in RELEASED.finditer(text)]
