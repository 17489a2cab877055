import sys

from calibrant import progress_display as display

TEXT = "[bold]3 done[/bold] :smile:"


def test_a_terminal_gets_a_bar_on_standard_error_with_the_text_as_it_is(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    notes = []
    with display.progress_display(notes.append) as show:
        show(3, 4, f"{TEXT}\x1b]0;title")
        print("{}")
    out, err = capsys.readouterr()
    assert (out, notes) == ("{}\n", [])
    assert TEXT in err and "75%" in err and "\x1b]" not in err


def test_a_log_gets_a_plain_line_now_and_then(capsys, monkeypatch):
    monkeypatch.setattr(display, "FIRST_LINE_SECONDS", -1)
    notes = []
    with display.progress_display(notes.append) as show:
        show(3, 4, TEXT)
        show(4, 4, "Too soon for another line.")
    assert (notes, capsys.readouterr().err) == ([TEXT], "")
