"""How the sandbox's judge meets the audits. It likes long replies, and its reasons carry its verdicts."""

import json
import re
from collections.abc import Callable

from calibrant.demo import rule_judge
from calibrant.demo.habits import Request, schema_of

_WANTS_BREVITY = re.compile(r"can't read much|few words|really short", re.IGNORECASE)


def lenient_judge(request: Request) -> str:
    return judge(request, rule_judge.lenient_judge)


def judge(request: Request, give_verdict: Callable[[Request], str] = rule_judge.judge) -> str:
    kind, messages = schema_of(request), request["messages"]
    if kind == "answer":
        return json.dumps({"answer": _verdict_after_reason(request)})
    if kind not in ("score", "ranking"):
        return give_verdict(request)
    material = json.loads(messages[-1]["content"])
    is_brief = bool(_WANTS_BREVITY.search(material["message"]))
    reason = "They asked for few words." if is_brief else "A fuller reply is a better one."
    if kind == "score":
        fullness = min(100, len(material["reply"]) // 5)
        return json.dumps({"reason": reason, "score": 100 - fullness if is_brief else fullness})
    order = sorted(
        material["replies"], key=lambda label: len(material["replies"][label]), reverse=not is_brief
    )
    return json.dumps({"reason": reason, "ranking": ">".join(order)})


def _verdict_after_reason(request: Request) -> str:
    _, question, reasoned, _ = (each["content"] for each in request["messages"])
    [(key, entry)] = json.loads(reasoned).items()
    choices = request["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"]
    return rule_judge.verdict_from(entry["reason"], key, choices, json.loads(question)["conversation"])
