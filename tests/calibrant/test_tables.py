import re
import sys

from calibrant.management.tables import table


def test_columns_line_up_after_wide_characters():
    assert table(["Model", "Score"], [["通义", 1], ["birch", 20]]).splitlines() == [
        "Model  Score",
        "通义   1",
        "birch  20",
    ]


def test_a_name_stays_text():
    name = "[bold]a[/b] :smile: \x1b[31m"
    assert table([name], [[name]]).splitlines() == ["[bold]a[/b] :smile: ?[31m"] * 2


def test_a_row_is_one_line_in_a_pipe_and_is_wrapped_between_words_at_a_terminal(monkeypatch):
    address, note = "http://127.0.0.1:34905/v1", "word " * 60 + "end"
    assert table(["Name", "Note"], [[address, note]]).splitlines()[1] == f"{address}  {note}"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for width in (60, 20):
        monkeypatch.setenv("COLUMNS", str(width))
        shown = re.sub("\x1b.*?m", "", table(["Name", "Note"], [[address, note]]))
        assert max(map(len, shown.splitlines())) <= max(width, 40)
        assert address in shown and shown.count("word") == 60
