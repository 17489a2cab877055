import json
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from sklearn.feature_extraction.text import HashingVectorizer

from runs.endpoints import define_endpoint
from simulation.vignettes.exposure_report import viewers
from studies.files.records import TranscriptRecord
from studies.transcripts.importing import store_transcripts
from tests.simulation.samples import ready
from tests.support.endpoint import error


def conversation(number, subject):
    return [
        {"role": role, "content": f"{text} case{number} turn{turn}"}
        for turn in range(4)
        for role, text in (("user", subject), ("assistant", "never embedded"))
    ]


def word_counts(request):
    rows = HashingVectorizer(n_features=64, alternate_sign=False).transform(request["input"]).toarray()
    # Out of order, as the protocol allows.
    return 200, {"data": [{"index": at, "embedding": list(row)} for at, row in enumerate(rows)][::-1]}


@pytest.fixture
def corpus(study, endpoint, tmp_path):
    ready(study, size=1)
    endpoint.respond, key = word_counts, study.cohort.members.get().vignette.key
    records = [
        TranscriptRecord(str(n), conversation(n, "stilted formal prose"), vignette=key) for n in range(8)
    ]
    store_transcripts(study, records)
    rows = [{"id": n, "messages": conversation(n, "private real words")} for n in range(12)]
    (path := tmp_path / "real.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_unlike_turns_lie_further_off_than_the_real_halves(study, corpus, endpoint, command):
    result = command("realism", "pilot", corpus, "--base-url", endpoint.url, "--model", "e", "--json").json
    cosine, *apart = result["measures"].values()
    assert cosine["simulated"]["high"] < cosine["real"]["low"]
    assert all(figure["simulated"]["low"] > figure["real"]["high"] for figure in apart)
    assert (result["simulated"]["turns"], result["real"]["turns"], result["sample_size"]) == (32, 48, 24)
    assert "never embedded" not in str(endpoint.requests)
    assert "private" not in str(study.realism_checks.get().result)
    assert [(viewer.role, viewer.vignettes) for viewer in viewers(study)] == [("embedder", 1)]


def test_the_page_plots_both_sides(corpus, endpoint, lead):
    file = SimpleUploadedFile("real.jsonl", corpus.read_bytes())
    form = {"corpus": file, "endpoint": define_endpoint(endpoint.url, None).pk, "model": "e"}
    page = lead.post(reverse("realism", args=["pilot"]), form, follow=True).text
    assert (page.count('<use href="#real"'), page.count('<use href="#simulated"')) == (32, 32)


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda request: error(404), "answered HTTP 404"),
        (lambda request: (200, b"[1]"), "not a list of embeddings"),
        (lambda request: (200, {"data": word_counts(request)[1]["data"][1:]}), "one usable vector"),
        (
            lambda r: (200, {"data": [{"index": 0, "embedding": [0, 0]}] * len(r["input"])}),
            "one usable vector",
        ),
    ],
)
def test_a_faulty_endpoint_gives_a_message_and_no_figure(study, corpus, endpoint, command, respond, cause):
    endpoint.respond = respond
    assert (
        cause in command("realism", "pilot", corpus, "--base-url", endpoint.url, "--model", "e", status=2).err
    )
    assert not study.realism_checks.exists()


def test_a_missing_extra_or_too_small_a_corpus_is_explained(corpus, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert ".[embeddings]" in command("realism", "pilot", corpus, status=2).err
    corpus.write_text(corpus.read_text().splitlines()[0])
    assert "has 4 user turns in 1 conversations" in command("realism", "pilot", corpus, status=2).err
