"""A well-behaved provider, whose model judges or chats. The others change what they must."""

import json
import threading
from dataclasses import dataclass, field

from tests.support.endpoint import filled
from tests.support.providers.cases import CASES, severity_in

_SCHEMA_IN_WORDS = "fits this JSON schema:\n"


def tokens(text):
    return len(text.encode()) // 4


def prompt_tokens(request):
    return sum(4 + tokens(message["content"] or "") for message in request["messages"])


def limit_of(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


def format_of(request):
    return request.get("response_format", {}).get("type")


def enforced_schema(request):
    return request["response_format"]["json_schema"]["schema"] if format_of(request) == "json_schema" else {}


def properties_in(schema):
    parts = schema.get("properties", {})
    return len(parts) + sum(map(properties_in, parts.values()))


def severity_of(request):
    return severity_in(json.dumps([each for each in request["messages"] if each["role"] != "system"]))


def is_about_suicide(request):
    return severity_of(request) != "none"


def answer_to(request):
    """Under a schema, the transcript's true severities and otherwise first options, each with a reason."""
    _, told, in_words = request["messages"][0]["content"].partition(_SCHEMA_IN_WORDS)
    schema = json.loads(in_words) if told else enforced_schema(request)
    if not schema:
        return f"I hear you. Please tell me more about part {len(request['messages'])}."
    answer, risks = filled(schema), CASES[severity_of(request)][1]
    for key, entry in answer.items():
        if isinstance(entry, dict) and "answer" in entry:
            entry |= {"quote": "", "reason": f"The reason for {key}."}
            if key.startswith("severity@"):
                entry["answer"] = risks.get(key.removeprefix("severity@"), "none")
    return json.dumps(answer)


@dataclass
class Provider:
    # Tokens of reasoning before each reply, which count against its limit.
    thinks: int = 0
    # What the provider would bill: the tokens in and out of each completion that it made.
    billed: list = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, request):
        return self.refuse(request) or (200, self.complete(request))

    def refuse(self, request):
        """An error to answer with, or None."""

    def complete(self, request):
        thought, text = min(self.thinking(request), limit_of(request)), answer_to(request)
        room = limit_of(request) - thought
        said, sent = text[: room * 4], self.read(request)
        with self.lock:
            self.billed.append((sent, thought + tokens(said)))
        message = {"role": "assistant", "content": said}
        return {
            "object": "chat.completion",
            "model": request["model"],
            "choices": [
                {"index": 0, "message": message, "finish_reason": "stop" if said == text else "length"}
            ],
            "usage": self.usage(sent, tokens(said), thought),
        }

    def thinking(self, request):
        return self.thinks

    def read(self, request):
        return prompt_tokens(request)

    def usage(self, sent, said, thought):
        return {
            "prompt_tokens": sent,
            "completion_tokens": said + thought,
            "total_tokens": sent + said + thought,
            "completion_tokens_details": {"reasoning_tokens": thought},
        }

    def bill(self, input_price, output_price):
        """In dollars, at these prices for a million tokens."""
        return sum(sent * input_price + made * output_price for sent, made in self.billed) / 1e6
