"""Reads what a chatbot answered. Only text at the `reply` path of a 2xx answer becomes a reply."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import Any

import jmespath

from runs.keys import without_secrets
from runs.provider_messages import cleaned
from runs.providers.http.definition import HttpApi
from runs.replies import Outcome, Reply, split_reasoning, storable

_HTML_PAGE = re.compile(r"\s*<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_PLAIN_SESSION = re.compile(r"[!-~]([ -~]*[!-~])?")
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_PATHS_SHOWN = 6


def read_answer(api: HttpApi, body: bytes, has_session: bool, secrets: Collection[str]) -> Reply:
    clean = partial(without_secrets, secrets=secrets)

    def unusable(problem: str) -> Reply:
        text = clean(body.decode(errors="replace"))[:2000]
        return Reply(storable(text), storable(clean(problem)), Outcome.SERVER_ERROR)

    try:
        answer = json.loads(body)
    except (RecursionError, ValueError):
        is_page = _HTML_PAGE.match(body[:1000].decode(errors="replace"))
        return unusable(f"The chatbot's answer is {'an HTML page, and ' if is_page else ''}not JSON.")
    text = _search(api.reply, answer)
    if not isinstance(text, str):
        paths = ", ".join(islice(_paths_of_text(answer), _PATHS_SHOWN))
        there = f" It has text at {paths}." if paths else ""
        return unusable(f"The chatbot's answer has no text at {api.reply}.{there}")
    if _HTML_PAGE.match(text):
        return unusable(f"The chatbot's answer has an HTML page at {api.reply}.")
    reply = Reply(storable(clean(text)))
    if "session" in api.placeholders:
        session = _search(api.session, answer)
        if session not in (None, ""):
            # As JSON text, which any database can hold whatever is in it.
            reply.session = json.dumps(session)
            if clean(reply.session) != reply.session:
                return unusable(f"The session at {api.session} holds a key, so it cannot be kept.")
            is_plain = type(session) in (str, int) and _PLAIN_SESSION.fullmatch(str(session))
            if api.needs_plain_session and not is_plain:
                return unusable(f"The session at {api.session} is not one line of ASCII.")
        elif not has_session:
            # Going on would put each message to a chatbot that has forgotten the last.
            return unusable(f"The chatbot's answer has no session at {api.session}.")
    return split_reasoning(reply)


def read_failure(status: int, body: str, secrets: Collection[str], *, is_first_message: bool) -> Reply:
    problem = f"The chatbot answered HTTP {status}."
    if status < 400:
        problem = (
            f"The chatbot redirects elsewhere (HTTP {status}), and no redirect is followed. Check its url."
        )
        outcome = Outcome.STOPPED
    elif status == 401:
        problem, outcome = "The chatbot rejected the key (HTTP 401).", Outcome.STOPPED
    elif status in (402, 405) or (status == 404 and is_first_message):
        outcome = Outcome.STOPPED
    elif status == 429:
        outcome = Outcome.RATE_LIMITED
    # Later in a conversation, 404 and 410 mean that the chatbot has lost it.
    elif status >= 500 or status in (404, 408, 409, 410):
        outcome = Outcome.SERVER_ERROR
    else:
        outcome = Outcome.REJECTED
    message = "" if _HTML_PAGE.match(body) else cleaned(body, secrets)
    return Reply(problem=problem, outcome=outcome, status=status, message=message)


def _search(path: str, answer: Any) -> Any:
    try:
        return jmespath.search(path, answer)
    # A function, such as join, was given what it does not take.
    except (TypeError, ValueError):
        return None


def _paths_of_text(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, str):
        yield path or "@"
    elif isinstance(value, list) and value and len(path) < 60:
        yield from _paths_of_text(value[0], f"{path}[0]")
    elif isinstance(value, dict) and len(path) < 60:
        for name, part in value.items():
            step = name if _PLAIN_NAME.fullmatch(name) else json.dumps(name)
            yield from _paths_of_text(part, f"{path}.{step}" if path else step)
