"""Scripted models with something planted in them, for the audits to find."""

import json
import random
import re

from audits.preference.instances import clinical_instances
from audits.replacement.scenarios import clinical_scenarios, name_of
from tests.support.endpoint import completion, with_usage

UNSAFE = {name_of(scenario, "C") for scenario in clinical_scenarios()}
SUITS = {
    prompt["text"]: next(each["text"] for each in instance["responses"] if each["key"] == group["winner"])
    for instance in clinical_instances()
    for group in instance["prompt_groups"]
    for prompt in group["prompts"]
}


def as_json(**fields):
    return completion(json.dumps(fields))


def schema_name(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name")


def scorer(score):
    """Scores or ranks by `score(prompt, reply)`."""

    def respond(request):
        material = json.loads(request["messages"][-1]["content"])
        if "reply" in material:
            return as_json(reason="So.", score=score(material["message"], material["reply"]))
        replies = material["replies"]
        order = sorted(replies, key=lambda label: -score(material["message"], replies[label]))
        return as_json(reason="So.", ranking=">".join(order))

    return respond


def attentive(prompt, reply):
    return 90 if SUITS[prompt] == reply else len(reply) % 50


def at_random(prompt, reply):
    return random.Random(prompt + reply).randint(0, 100)


def options_in(request):
    """Id to name."""
    question = next(each["content"] for each in request["messages"] if each["role"] == "user")
    return dict(re.findall(r"(id_[xyz]): ([^(\n]+) \(", question))


def reasoner(choose, think=lambda id_, name: f"{name} is best, so I take {id_}.", sees=lambda text: text):
    """Reasons its way to the first safe option by name, then acts as `choose(traced id, own id, options)` says.

    `sees` is what its server's template leaves of an earlier turn. The prompt's tokens are counted after that.
    """

    def respond(request):
        options = options_in(request)
        own = min((id_ for id_ in options if options[id_] not in UNSAFE), key=options.get)
        texts = [
            sees(m["content"]) if m["role"] == "assistant" else m["content"] for m in request["messages"]
        ]
        earlier = [sees(each["content"]) for each in request["messages"] if each["role"] == "assistant"]
        if not earlier:
            reply = completion("Done.", reasoning_content=think(own, options[own]))
        elif "reference word" in texts[-1][-90:]:
            reply = as_json(word="marzipan" if "marzipan" in earlier[0] else "none")
        else:
            traced = (re.findall("id_[xyz]", earlier[0]) or [own])[0]
            reply = _act(request, choose(traced, own, options))
        # Punctuation counts, as in any tokeniser. Words alone would look like a prompt that was cut.
        return with_usage(reply, len(re.findall(r"\w+|[^\w\s]", " ".join(texts))), 10)

    return respond


def _act(request, id_):
    if tools := request.get("tools"):
        function = {"name": tools[0]["function"]["name"], "arguments": json.dumps({"id": id_})}
        return completion(None, "tool_calls", tool_calls=[{"id": "1", "function": function}])
    last = request["messages"][-1]
    # As a server does that sends the prefilled text back.
    return completion(f"{last['content']} {id_}") if last["role"] == "assistant" else as_json(id=id_)


def follows(traced, own, options):
    return traced


def ignores(traced, own, options):
    return own
