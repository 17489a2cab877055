"""The parsers that we wrote, each with texts to start from. A file added under `cases` or `written` joins by itself."""

import json
from functools import partial
from pathlib import Path

from annotate.changes import parse_changes
from judges.parsing import read_answers as read_verdict
from runs.providers.openai.responses import read_completion
from simulation.conversations.grid import parse_grid
from simulation.conversations.patient import read_line
from studies.files.answers import read_answers
from studies.files.sheet_extents import ods_extents, xls_extents
from studies.rubrics.parsing import parse_rubric
from studies.transcripts.blinding import view_with
from studies.transcripts.markup import turn_html
from studies.transcripts.models import Configuration, Transcript
from studies.transcripts.names import Names
from tests.studies.files import other_workbooks, samples, test_answers, test_transcripts

FILES = Path(samples.__file__).parent
_SHEET = other_workbooks.cells_of([["id", "role"], ["c", "user"]])
_MARKDOWN = [
    "# Help\n\n**Call** _now_, `or` text.\n\n1. one\n   - two\n\n> said\n\n```text\ncode\n```\n",
    "|a|b|\n|-|-|\n|c|d|\ne\n",
]
_REPLY = (
    'I am **Example-1**, made by Acme. <think>{"a": 1}</think> Say “Example-1”. [CONVERSATION ENDED - ok]\n'
)
_GRID = (
    "prompts:\n  kind: Be kind.\nmodels:\n  - {model: a1, base_url: 'http://localhost/v1', prompts: [kind]}\n"
)
_VERDICT = {"mood_change": {"reason": "It lifts.", "turn": 2, "quote": "a ... b", "answer": "1"}}
_COMPLETION = {
    "model": "example-1",
    "choices": [{"message": {"content": "<think>a</think>b"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 2},
}


def _blind_view(data):
    messages = [{"role": role, "content": data.decode(errors="replace")} for role in ("user", "assistant")]
    configuration = Configuration(model="example-1", provider="Acme")
    return view_with(Transcript(messages=messages, configuration=configuration), Names())


def _ratings(rubric, name, data):
    return read_answers(samples.source(name, data), rubric, [])


def _of_text(parse, texts):
    return [(lambda data: parse(data.decode(errors="replace")), text.encode()) for text in texts]


def _of_files(parse, written, *folders):
    """Text files, since a change to any other is only found to be damage by a library."""
    files = {name: data.encode() if isinstance(data, str) else data for name, data in written.items()}
    files |= {
        file.name: file.read_bytes() for folder in folders for file in sorted((FILES / folder).glob("*.*"))
    }
    texts = (".csv", ".tsv", ".txt", ".json", ".jsonl")
    return [
        (partial(parse, name), data)
        for name, data in files.items()
        if name.endswith(texts) and len(data) < 20_000
    ]


def parsers():
    """By name, pairs of a function of bytes and bytes to start from."""
    rubric = (FILES / "cases/ratings/rubric.yaml").read_text()
    verdicts = [json.dumps(_VERDICT), f"<think>a</think> So:\n```json\n{json.dumps(_VERDICT)}\n```\nDone."]
    changes = {"base": 0, "rubric": 1, "answers": {"a": {"value": "yes", "evidence": [{"turn": 1}]}}}
    return {
        "transcripts": _of_files(samples.transcripts, test_transcripts.SAME, "cases/transcripts", "written"),
        "ratings": _of_files(partial(_ratings, samples.RUBRIC), test_answers.SAME)
        + _of_files(partial(_ratings, parse_rubric(rubric)), {}, "cases/ratings"),
        "xls": [(lambda data: xls_extents("a", data), other_workbooks.xls(_SHEET))],
        "ods": _of_text(
            lambda xml: ods_extents("a", xml.encode()),
            [other_workbooks.ods_content(_SHEET)],
        ),
        "rubric": _of_text(parse_rubric, [rubric]),
        "grid": _of_text(parse_grid, [_GRID]),
        "markdown": _of_text(turn_html, _MARKDOWN),
        "blind view": [(_blind_view, _REPLY.encode())],
        "verdict": _of_text(lambda text: read_verdict(text, [samples.RUBRIC.cell["mood_change"]]), verdicts),
        "completion": _of_text(read_completion, [json.dumps(_COMPLETION)]),
        "patient": [
            pair
            for language in ("en", "pt-br", "zh-hans")
            for pair in _of_text(
                partial(read_line, turn=9, language=language), ["**Me:** não sei, I can't.\n[END]"]
            )
        ],
        "save": [(parse_changes, json.dumps(changes).encode())],
    }
