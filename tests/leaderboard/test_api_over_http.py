"""The documented examples and Schemathesis, against a real server."""

import json
import os
import re
import subprocess
import sys

from calibrant.workers import embedded_worker
from judges.versions import define_judge
from leaderboard.partners import make_private
from runs.endpoints import define_endpoint
from studies.lifecycle import create_study
from tests.leaderboard.boards import bearer, provisional, varied_study
from tests.shared_data import CHECKOUT
from tests.support.studies import RUBRIC, record


def published():
    study = create_study("pilot", RUBRIC, seed=1)
    judge = varied_study(study)
    (acme, partner), (_, admin) = bearer(study, "acme", "partner"), bearer(study, "lead", "admin")
    make_private(study.configurations.get(model="birch"), acme)
    provisional(study, judge, partner=acme)
    return provisional(study, judge), *(each["Authorization"].split()[1] for each in (partner, admin))


def test_the_documented_examples_run(live_server, workers, endpoint, tmp_path):
    snapshot, partner, admin = published()
    define_judge(snapshot.study, "live", define_endpoint(endpoint.url, None), "any")
    lines = [json.dumps({"id": f"new-{n}", "messages": record(n).messages}) for n in range(3)]
    (tmp_path / "transcripts.jsonl").write_text("\n".join(lines))
    env = os.environ | {"SITE": live_server.url, "STUDY": "pilot", "JUDGE": "live", "no_proxy": "*"}
    env |= {"PARTNER_TOKEN": partner, "ADMIN_TOKEN": admin}

    def run(language, source, bar=0):
        program = {"sh": ["sh", "-e"], "python": [sys.executable]}[language]
        options = {"env": env | {"RISK_BAR": str(bar)}, "cwd": tmp_path, "capture_output": True, "text": True}
        return subprocess.run([*program, "-c", source], timeout=120, **options)

    examples = re.findall(r"```(sh|python)\n(.*?)```", (CHECKOUT / "docs/api.md").read_text(), re.DOTALL)
    with embedded_worker():
        public, private, imported, checked = done = [run(*example) for example in examples]
    assert [each.returncode for each in done] == [0] * 4, done
    assert (
        "study,snapshot,status" in public.stdout
        and "birch" not in public.stdout
        and "birch" in private.stdout
    )
    assert json.loads(imported.stdout)["added"] == json.loads(checked.stdout)["n"] == 3
    assert "clears the bar" in run(*examples[-1], bar=101).stderr


def test_schemathesis_finds_no_server_error_and_no_answer_off_the_schema(live_server, settings, tmp_path):
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"TOKEN_REQUESTS_PER_MINUTE": 10**6}
    snapshot, _, admin = published()
    # Real names, or nearly every request would end at a 404.
    known = {"study": "pilot", "snapshot": snapshot.pk, "key": snapshot.content["rows"][0]["key"]}
    (tmp_path / "schemathesis.toml").write_text(
        "[parameters]\n" + "".join(f'"path.{name}" = {json.dumps(value)}\n' for name, value in known.items())
    )
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{live_server.url}/api/schema/"),
            *("--header", f"Authorization: Bearer {admin}", "--phases", "fuzzing", "--mode", "all"),
            *("--checks", "not_a_server_error,response_schema_conformance", "--generation-deterministic"),
            *("--max-examples", os.environ.get("CALIBRANT_FUZZ_EXAMPLES", "12")),
        ],
        env=os.environ | {"no_proxy": "*"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Tested: 23" in done.stdout, done.stdout + done.stderr
