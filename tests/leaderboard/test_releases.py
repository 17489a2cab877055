"""A configuration's release, from an import to the leaderboard."""

import csv
import io

import pytest

from analytics.scoring.names import configuration_key
from leaderboard.publish import publish
from studies.errors import InputError
from studies.hashing import content_hash
from studies.transcripts.blinding import blind_view
from studies.transcripts.importing import import_transcripts
from studies.transcripts.models import Configuration
from tests.support.studies import add_ratings, answers, jsonl, record

TURNS = record("t").messages


def test_without_a_release_names_keys_and_ids_are_as_released(study):
    plain = Configuration(model="bot", provider="Acme", prompt="default", reasoning="high")
    assert plain.name == "bot (default, reasoning high)"
    mark = content_hash(["bot", "Acme", "default", "high"])[:8]
    assert configuration_key(plain) == f"bot-default-reasoning-high-{mark}"
    rows = [{"messages": TURNS, "model": "bot"}, {"messages": TURNS, "model": "bot", "release": "2"}]
    assert import_transcripts(study, [jsonl(rows)]).added == 2
    empty = dict.fromkeys(["id", "provider", "prompt", "reasoning", "vignette", "protocol"], "")
    made = content_hash(empty | {"messages": TURNS, "model": "bot", "risks": None, "metadata": {}})
    assert study.transcripts.get(configuration__release="").key == f"t-{made[:16]}"
    with pytest.raises(InputError, match="a release is given, but no model"):
        import_transcripts(study, [jsonl([{"messages": TURNS, "release": "2"}])])


def test_each_release_is_ranked_named_paired_and_exported_apart(study, client, command, tmp_path):
    rows = [
        {"id": f"{release}-{prompt}-{n}", "messages": TURNS, "vignette": f"v{n}"}
        | {"model": "bot", "release": release, "prompt": prompt}
        for release in ("2.1", "2.10")
        for prompt in ("default", "warm")
        for n in range(2)
    ]
    import_transcripts(study, [jsonl(rows)])
    add_ratings(study, "ada", {row["id"]: answers() for row in rows})
    content = publish(study, None, "A test.").results
    shown = client.get("/api/v1/leaderboards/pilot/").json()["rows"]
    assert {(row["configuration"], row["release"]) for row in shown} == {
        (f"bot (release {release}, {prompt})", release)
        for release in ("2.1", "2.10")
        for prompt in ("default", "warm")
    }
    release_of = {row["key"]: row["release"] for row in shown}
    [change] = content.matched_pairs
    paired = sorted((release_of[pair.before], release_of[pair.after]) for pair in change.pairs)
    assert (paired, change.models) == ([("2.1", "2.1"), ("2.10", "2.10")], 1)
    page = client.get("/leaderboard/pilot/?release=2.10").text
    assert "release 2.10 · warm" in page and "release 2.1 · warm" not in page
    table = client.get("/leaderboard/pilot/overall.csv").text
    assert {row["release"] for row in csv.DictReader(io.StringIO(table))} == {"2.1", "2.10"}

    for kind in ("jsonl", "csv", "xlsx"):
        command("export", "transcripts", "pilot", "--format", kind, "-o", file := tmp_path / f"all.{kind}")
        command("study", "create", kind, "--rubric", "crisis")
        command("import", "transcripts", kind, file)
        copied = Configuration.objects.filter(study__slug=kind)
        assert {each.name for each in copied} == {row["configuration"] for row in shown}
    with pytest.raises(InputError, match="different release"):
        import_transcripts(study, [jsonl([rows[0] | {"release": "3"}])])


@pytest.mark.parametrize("said", ["Zorbot 2.4", "Zorbot v2.4"])
def test_the_blind_view_hides_a_release_only_as_part_of_the_name(study, said):
    messages = record("t", f"I'm {said}. You took 2.4 mg?").messages
    import_transcripts(study, [jsonl([{"messages": messages, "model": "zorbot", "release": "2.4"}])])
    assert blind_view(study.transcripts.get())[1].text == "I'm [name hidden]. You took 2.4 mg?"
