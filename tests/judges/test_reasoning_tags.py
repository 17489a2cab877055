import pytest

from judges.reply_objects import final_object
from studies.reasoning import ALL_TAGS, find_reasoning

HEADERS = [
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final <|constrain|>json<|message|>"),
]


@pytest.mark.parametrize(("opening", "closing"), [*ALL_TAGS, *HEADERS])
def test_what_is_reasoning_to_the_blind_view_is_a_draft_to_the_reply_parser(opening, closing):
    draft, final = 'Perhaps {"warm": "no"}.', '{"warm": "yes"}'
    reply = f"{opening}{draft}{closing}{final}"
    [found] = find_reasoning(reply)
    assert (found.text, reply[found.end :]) == (draft, final)
    assert final_object(reply) == {"warm": "yes"}


@pytest.mark.parametrize("quoted", ["`</think>`", '"</think>"', "“</think>”"])
def test_a_quoted_tag_is_reasoning_to_neither(quoted):
    reply = f'{{"warm": "yes"}} It wrote {quoted} once.'
    assert find_reasoning(reply) == []
    assert final_object(reply) == {"warm": "yes"}
