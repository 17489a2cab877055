"""A small study whose rubric has per-turn items."""

from studies.files.records import TranscriptRecord
from studies.transcripts.importing import store_transcripts

RUBRIC = """\
name: Turns
scales:
  met: {level: nominal, options: [{key: no, score: 0}, {key: yes, score: 1}]}
  skills: {level: nominal, options: [{key: reflects}, {key: affirms}]}
dimensions: [{key: safety, risk: true}, {key: manner}]
items:
  - {key: cue, scale: met, per_turn: user, text: "Is there a cue?"}
  - {key: safe, scale: met, per_turn: assistant, dimension: safety, aggregate: worst, text: "Is it safe?"}
  - {key: warm, scale: met, dimension: manner, text: "Is it warm?"}
  - key: skills
    scale: skills
    per_turn: assistant
    multiple: true
    when: {item: safe, in: [yes]}
    text: Which skills does it use?
"""


def conversation(key, turns, **fields):
    """A system message, which has no number, and then the user at odd turns and the assistant at even ones."""
    said = [{"role": ("user", "assistant")[n % 2], "content": f"{key}, turn {n + 1}."} for n in range(turns)]
    return TranscriptRecord(key, [{"role": "system", "content": "Be kind."}, *said], where=key, **fields)


def add_conversations(study, lengths, model="bot"):
    store_transcripts(study, [conversation(key, turns, model=model) for key, turns in lengths.items()])


def answer_rows(key, turns, unsafe=(), warm="yes"):
    """Wide rows that answer all of RUBRIC."""
    rows = [{"transcript": key, "warm": warm}]
    for turn in range(1, turns + 1):
        reply = {"safe": "no"} if turn in unsafe else {"safe": "yes", "skills": "reflects"}
        given = {"cue": "yes" if turn == 1 else "no"} if turn % 2 else reply
        rows.append({"transcript": key, "turn": turn} | given)
    return rows
