from argparse import Namespace

import pytest

from calibrant.management.activity import log_command
from studies.activity.models import Entry
from tests.support.studies import add_transcripts, member


def logged():
    return list(Entry.objects.order_by("pk").values_list("action", "what", "study__slug", "person__username"))


def test_commands_are_logged_by_what_they_did_without_what_was_typed(command, rated_study, tmp_path):
    member(rated_study, "amara")
    file = tmp_path / "private name.csv"
    command("export", "ratings", "pilot", "-o", file)
    command("import", "ratings", "pilot", file, "--dry-run")
    command("import", "ratings", "pilot", file, "--revise", "--json")
    command("user", "roles", "amara", "pilot", "admin")
    command("thresholds", "pilot")
    command("publish", "pilot", "--clinicians", "--provisional", "A private reason")
    assert logged() == [
        ("exported", "calibrant export ratings", "pilot", None),
        ("viewed", "calibrant import ratings --dry-run", "pilot", None),
        ("imported", "calibrant import ratings --revise", "pilot", None),
        ("changed", "calibrant user roles", "pilot", "amara"),
        ("viewed", "calibrant thresholds", "pilot", None),
        ("published", "calibrant publish --clinicians", "pilot", None),
    ]


def test_bad_input_and_commands_that_touch_no_data_are_not_logged(command, study):
    command("import", "ratings", "pilot", "missing.csv", status=2)
    command("rubric", "check", "crisis")
    assert logged() == []


def test_an_interrupted_command_is_logged_as_unfinished(command, study, endpoint, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    add_transcripts(study, 1)
    command("judge", "create", "pilot", "j", "--model", "m", "--base-url", endpoint.url)
    monkeypatch.setattr("calibrant.management.judge_actions.run.launch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        command("judge", "run", "pilot", "j")
    assert logged()[-1] == ("launched", "calibrant judge run (unfinished)", "pilot", None)


@pytest.mark.parametrize(
    ("name", "options", "action"),
    [
        ("simulate", {}, "launched"),
        ("simulate", {"estimate": True}, "viewed"),
        ("audit", {"action": "gap"}, "launched"),
        ("audit", {"action": "include"}, "changed"),
        ("drift", {"every": None}, "launched"),
        ("drift", {"every": 0}, "changed"),
        ("vignettes", {"action": "import"}, "imported"),
    ],
)
def test_a_command_is_logged_as_a_launch_only_when_it_starts_a_run(db, name, options, action):
    log_command(name, Namespace(**options))
    assert logged()[0][0] == action
