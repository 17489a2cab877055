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


def test_a_row_is_one_line_in_a_pipe_and_is_wrapped_whole_at_a_terminal(monkeypatch):
    rows = [["x" * 300, "end"]]
    assert table(["Name", "Note"], rows).splitlines()[1] == "x" * 300 + "  end"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    shown = re.sub("\x1b.*?m", "", table(["Name", "Note"], rows))
    assert max(map(len, shown.splitlines())) <= 40
    assert shown.count("x") == 300
