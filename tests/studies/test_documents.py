import pytest

from studies.documents import StoredDocument
from studies.errors import InputError


class Second(StoredDocument):
    FORMAT = 2
    size: int
    added_later: str = "unknown"


def test_a_new_document_carries_the_current_format():
    assert Second(size=3).as_json() == {"format": 2, "size": 3, "added_later": "unknown"}


def test_a_document_with_no_format_is_of_the_first():
    assert Second.read({"size": 3}).as_json() == {"format": 1, "size": 3, "added_later": "unknown"}


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match="newer version"):
        Second.read({"format": 3, "size": 3})
