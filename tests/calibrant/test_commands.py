import json
import os
import subprocess
import sys

import pytest

from studies.accounts.access import roles_in
from studies.accounts.models import User
from studies.models import Study
from tests.support.studies import RUBRIC, add_ratings, add_transcripts, add_verdicts, answers


def test_rubric_check_counts_the_parts(command):
    report = command("rubric", "check", "clinical", "--json").json
    assert (report["items"], report["cells"], report["dimensions"]) == (47, 107, 7)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rubric check missing.yaml", "missing.yaml: no such file or built-in rubric"),
        ("study create ../up --rubric crisis", "cannot name a study"),
        ("study create PILOT --rubric crisis", "already a study"),
        ("study create new --rubric crisis --holdout 1.5", "from 0 to 1"),
        ("study create new --rubric crisis --holdout nan", "from 0 to 1"),
        ("import transcripts nowhere file.jsonl", "no study 'nowhere' (studies: pilot)"),
        ("import ratings pilot missing.csv", "missing.csv: no such file"),
        ("user roles nobody pilot admin", "no account named 'nobody'"),
        ("user create no/slash", "valid username"),
    ],
)
def test_bad_input_exits_2_with_its_cause(command, study, arguments, cause):
    outcome = command(*arguments.split(), "--json", status=2)
    assert cause in outcome.err
    assert cause in outcome.json["error"]
    assert Study.objects.count() == 1


def test_an_account_gets_a_generated_password_and_its_roles(command, study):
    password = command("user", "create", "someone", "--json").json["password"]
    command("user", "roles", "someone", "pilot", "clinician")
    user = User.objects.get()
    assert user.check_password(password)
    assert roles_in(study, user) == {"clinician"}


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_exports_import_again_unchanged_and_whole(command, study, tmp_path, file_format):
    add_transcripts(study, 4, model="=SUM(A1)", vignette="v", risks={"suicide": "high"})
    given = {"t0": answers(), "t1": answers("none", validates="N/A"), "t2": {"validates": "no"}}
    add_ratings(study, "@rater", given)
    add_verdicts(study, "outside", given)
    command("study", "unseal", "pilot")
    (tmp_path / "rubric.yaml").write_text(RUBRIC)
    command("study", "create", "copy", "--rubric", tmp_path / "rubric.yaml", "--holdout", 0)

    for kind, count, options in [
        ("transcripts", 4, []),
        ("ratings", 3, []),
        ("verdicts", 3, ["--judge", "outside"]),
    ]:
        file = tmp_path / f"{kind}.{file_format}"
        command("export", kind, "pilot", "--format", file_format, "-o", file)
        assert command("import", kind, "pilot", file, *options, "--json").json["unchanged"] == count
        assert command("import", kind, "copy", file, *options, "--json").json["added"] == count
        rows = [
            [json.loads(line) for line in command("export", kind, slug).out.splitlines()]
            for slug in ("pilot", "copy")
        ]
        assert rows[0] == rows[1]


def test_an_export_keeps_the_kinds_of_no_answer_apart(command, study):
    add_transcripts(study, 1)
    add_ratings(study, "a", {"t0": {"severity@suicide": "none", "validates": "N/A"}})
    states = [json.loads(line)["state"] for line in command("export", "ratings", "pilot").out.splitlines()]
    assert states == ["answered", "unanswered", "gated_off", "unanswered", "not_applicable"]


def test_an_export_that_cannot_be_written_says_so(command, study, tmp_path):
    assert (
        "cannot be written"
        in command("export", "ratings", "pilot", "-o", tmp_path / "no" / "x.csv", status=2).err
    )


@pytest.mark.on_one_database
def test_the_program_reports_a_bad_command_or_setting_without_a_traceback(site):
    assert "no command 'frobnicate'" in site.run("frobnicate", status=2).err
    site.env["DATABASE_URL"] = "mysql://nowhere"
    assert "DATABASE_URL must look like" in site.run("agreement", "x", status=2).err


@pytest.mark.on_one_database
def test_starting_up_loads_no_library_that_most_commands_do_not_need(site):
    script = "import django, sys; django.setup(); print(*{'openai', 'rich', 'scipy'} & sys.modules.keys())"
    environment = site.env | {"DJANGO_SETTINGS_MODULE": "calibrant.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == ""


@pytest.mark.parametrize(
    "arguments", ["--version", "rubric show clinical", "export vignettes s --format csv"]
)
@pytest.mark.on_one_database
def test_a_closed_pipe_ends_a_command_quietly(migrated_site, arguments):
    site = migrated_site
    if "export" in arguments:
        site.run("study", "create", "s", "--rubric", "crisis")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*site.program, *arguments.split()], env=site.env, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
