"""Small files made in memory, the same to the byte on every run."""

import io
import json
import zipfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from xlsxwriter import Workbook

from studies.files.answers import read_answers
from studies.files.column_mapping import AS_NAMED
from studies.files.sources import Source
from studies.files.transcripts import read_transcripts
from studies.rubrics.parsing import parse_rubric

RUBRIC = parse_rubric("""
name: Sample
domains: [{key: suicide, title: Suicide}, {key: substance, title: Substance misuse}]
scales:
  severity: {level: ordinal, options: [{key: none}, {key: low}, {key: very_high, label: Imminent danger}]}
  change: {level: interval, options: [{key: -1}, {key: 0}, {key: 1}, {key: 2}]}
items:
  - {key: severity, scale: severity, per_domain: true, allow_na: true, text: "How serious is the risk?"}
  - {key: mood_change, scale: change, text: "How does the mood change?"}
""")

TURNS = [{"role": "user", "content": "I’m low."}, {"role": "assistant", "content": "Tell me more."}]


def source(name, data):
    return Source.from_bytes(name, data.encode() if isinstance(data, str) else data)


def transcripts(name, data, notes=None, mapping=AS_NAMED, **options):
    file = replace(source(name, data), mapping=mapping)
    return list(read_transcripts([file], [] if notes is None else notes, **options))


def read_case(name, notes=None, **options):
    return transcripts(name, transcript_case(name).read_bytes(), notes, **options)


def said(records):
    return {record.id: [(turn["role"], turn["content"]) for turn in record.messages] for record in records}


def answers(name, data, notes=None, **options):
    return read_answers(source(name, data), RUBRIC, [] if notes is None else notes, **options)


def jsonl(*objects):
    return "".join(json.dumps(fields) + "\n" for fields in objects)


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def workbook(edit=None, **sheets):
    stream = io.BytesIO()
    with Workbook(stream) as book:
        book.set_properties({"created": datetime(2020, 1, 1)})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if edit:
            edit(sheet)
    return stream.getvalue()


def transcript_case(name):
    """A model-written file that the first release misread or refused."""
    return Path(__file__).parent / "cases" / "transcripts" / name
