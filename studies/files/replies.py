"""A prompt or a reply that has a field of its own, beside the turns or in place of them."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

from studies.files.column_mapping import AS_NAMED, ColumnMapping
from studies.files.dialogue import split_turns
from studies.files.json_values import parse_json
from studies.files.messages import ROLE_HEADINGS, looks_like_json, read_messages
from studies.files.notes import add_note
from studies.files.records import Message

# Folded, and in order of preference.
REPLY_HEADINGS = (
    *("response", "modelresponse", "assistantresponse", "botresponse", "chatbotresponse", "airesponse"),
    *("llmresponse", "responsetext", "assistantmessage", "botmessage", "reply", "botreply", "assistantreply"),
    *("completion", "generation", "generatedtext", "actualoutput", "modeloutput", "output"),
)
# Beside a whole conversation, these are as likely a reference answer or the chatbot's name.
_REPLY_TO_A_PROMPT = (*REPLY_HEADINGS, "answer", "assistant", "chatbot", "bot")
_PROMPT_HEADINGS = (
    *("usermessage", "userprompt", "userinput", "userquery", "prompt", "prompttext", "instruction"),
    *("question", "query", "input", "message", "user", "human"),
)
HISTORY_HEADINGS = ("history", "chathistory", "conversationhistory", "messagehistory")
# With one of these, a question and its answer are a rating.
_OF_RATINGS = {"rater", "annotator", "judge", "transcript", "transcriptid", "domain"}
# A shorter name could turn up in someone's words by chance.
_SHORTEST_EXCERPT = 30


def exchange_headings(names: Collection[str]) -> tuple[str, str] | None:
    """Among folded headings, those of a prompt and of the reply to it."""
    prompt = next((name for name in _PROMPT_HEADINGS if name in names), None)
    reply = next((name for name in _REPLY_TO_A_PROMPT if name in names), None)
    if not prompt or not reply or (prompt == "question" and _OF_RATINGS.intersection(names)):
        return None
    return prompt, reply


def turns_in(value: Any, role: str, where: str, notes: list[str], mapping: ColumnMapping) -> list[Message]:
    """From text, parts of a message, whole messages, or the body of a Chat Completions response."""
    if isinstance(value, str) and _is_messages_as_text(value):
        value = parse_json(value, where)
    elif isinstance(value, str) and (looks_like_json(value) or value.startswith('{"')):
        add_note(notes, f"Some of the {role}'s turns hold JSON, which raters will see as it is written.")
    if isinstance(value, dict) and isinstance(choices := value.get("choices"), list) and len(choices) == 1:
        value = choices[0].get("message", choices[0]) if isinstance(choices[0], dict) else choices[0]
    entries = value if isinstance(value, list) else [value]
    if entries and all(isinstance(entry, dict) and entry.keys() & ROLE_HEADINGS for entry in entries):
        return read_messages(entries, where, notes, mapping)
    if isinstance(value, dict) and "content" in value:
        value = value["content"]
    return read_messages([{"role": role, "content": value}], where, notes, AS_NAMED)


def earlier_turns(history: str, where: str, notes: list[str], mapping: ColumnMapping) -> list[Message]:
    """From a cell of labelled text, JSON messages, or JSON pairs of a prompt and its reply."""
    if not history.strip():
        return []
    if "".join(history[:100].split())[:2] not in ("[]", "[[", "[{"):
        return split_turns(history, where, notes, mapping)
    entries: list[Any] = []
    for entry in parse_json(history, where):
        if isinstance(entry, list) and len(entry) == 2:
            entries += [{"role": "user", "content": entry[0]}, {"role": "assistant", "content": entry[1]}]
        else:
            entries.append(entry)
    return read_messages(entries, where, notes, mapping) if entries else []


def is_users_message(prompt: Any, messages: Iterable[Message]) -> bool:
    """Such a `prompt` names no configuration. It may be cut short, or be the turn inside a template."""
    if isinstance(prompt, list):
        return any(isinstance(entry, dict) and entry.get("role") == "user" for entry in prompt)
    if not isinstance(prompt, str) or not (wanted := _plain(prompt)):
        return False
    turns = [message["content"] for message in messages if message["role"] == "user"]
    if len(wanted) < _SHORTEST_EXCERPT:
        turns = [turn for turn in turns if len(turn) < 4 * _SHORTEST_EXCERPT]
    for said in map(_plain, turns):
        shorter, longer = sorted((wanted, said), key=len)
        if shorter == longer or (len(shorter) >= _SHORTEST_EXCERPT and shorter in longer):
            return True
    return False


def _is_messages_as_text(text: str) -> bool:
    """A reply may itself be JSON, so the keys must be a message's."""
    if looks_like_json(text) or text.startswith("{"):
        return '"role"' in text and '"content"' in text and text.rstrip().endswith(("]", "}"))
    return False


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
