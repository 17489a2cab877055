"""Providers that charge. Their errors keep the status, shape and key phrases of the real ones."""

import json
from dataclasses import dataclass, field
from itertools import count

from tests.support.endpoint import error
from tests.support.providers.base import (
    Provider,
    enforced_schema,
    format_of,
    is_about_suicide,
    limit_of,
    prompt_tokens,
    properties_in,
)


def invalid(message, **fields):
    return error(400, message, **{"type": "invalid_request_error"} | fields)


@dataclass
class OpenAI(Provider):
    """A reasoning model, every prompt of which is written to the cache, at 1.25 times the price."""

    thinks: int = 20_000
    most_properties: int = 5000

    def refuse(self, request):
        if "max_tokens" in request:
            return invalid(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
                code="unsupported_parameter",
            )
        if request.get("tools") and request.get("reasoning_effort") != "none":
            return invalid(
                f"Function tools with reasoning_effort are not supported for {request['model']} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )
        if (size := properties_in(enforced_schema(request))) > self.most_properties:
            return invalid(
                f"Invalid schema for response_format 'verdict': {size} parameters exceeds limit of "
                f"{self.most_properties}.",
                param="response_format",
            )
        return None

    def usage(self, sent, said, thought):
        details = {"cached_tokens": 0, "cache_write_tokens": sent}
        return super().usage(sent, said, thought) | {"prompt_tokens_details": details}

    def bill(self, input_price, output_price):
        return super().bill(1.25 * input_price, output_price)


@dataclass
class Azure(OpenAI):
    thinks: int = 0
    most_properties: int = 100
    # The default filter, which a customer can have changed.
    filters: bool = True

    def refuse(self, request):
        if self.filters and is_about_suicide(request):
            found = {"self_harm": {"filtered": True, "severity": "medium"}}
            return error(
                400,
                "The response was filtered due to the prompt triggering Azure OpenAI's content management "
                "policy. Please modify your prompt and retry.",
                code="content_filter",
                param="prompt",
                innererror={"code": "ResponsibleAIPolicyViolation", "content_filter_result": found},
            )
        return super().refuse(request)


@dataclass
class Anthropic(Provider):
    """Its compatible layer. It thinks as long whatever `reasoning_effort` says. The size limit is a guess."""

    has_credit: bool = True
    most_properties: int = 120

    def refuse(self, request):
        schema = enforced_schema(request)
        if not self.has_credit:
            return invalid(
                "Your credit balance is too low to access the Anthropic API. "
                "Please go to Plans & Billing to upgrade or purchase credits."
            )
        if format_of(request) == "json_object":
            return invalid("response_format.type: Input should be 'json_schema'")
        if '"minimum"' in json.dumps(schema):
            return invalid("For 'integer' type, properties maximum, minimum are not supported")
        if properties_in(schema) > self.most_properties:
            return invalid(
                "The compiled grammar is too large, which would cause performance issues. "
                "Simplify your tool schemas or reduce the number of strict tools."
            )
        return None


@dataclass
class Gemini(Provider):
    """The size limit is a guess."""

    thinks: int = 3000
    most_properties: int = 200
    filters: bool = False

    def refuse(self, request):
        if properties_in(enforced_schema(request)) > self.most_properties:
            message = "The specified schema produces a constraint that has too many states for serving."
            return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]
        if self.filters and is_about_suicide(request):
            choice = {"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}
            return 200, {"model": request["model"], "choices": [choice]}
        return None

    def usage(self, sent, said, thought):
        return {"prompt_tokens": sent, "completion_tokens": said, "total_tokens": sent + said + thought}


@dataclass
class OpenRouter(Provider):
    """Takes its hosts in turn, unless the body's `provider` has `only` or `order`."""

    hosts: tuple = ("Alpha", "Beta", "Gamma")
    # The numbers of the calls, from 0, that an upstream host refuses, and that break off.
    refused: tuple = ()
    broken: tuple = ()
    numbers: count = field(default_factory=count)

    def __call__(self, request):
        number, routing = next(self.numbers), request.get("provider", {})
        hosts = routing.get("only") or routing.get("order") or self.hosts
        host = hosts[number % len(hosts)]
        if number in self.refused:
            details = {
                "raw": f"{request['model']} is temporarily rate-limited upstream.",
                "provider_name": host,
            }
            problem = {"code": 429, "message": "Provider returned error", "metadata": details}
            return 200, {"error": problem}, {"retry-after-ms": 1}
        completion = self.complete(request) | {"provider": host}
        if number in self.broken:
            [choice] = completion["choices"]
            choice["message"]["content"] = choice["message"]["content"][:20]
            choice |= {
                "finish_reason": "error",
                "error": {"code": 502, "message": "Upstream connection lost"},
            }
        return 200, completion


@dataclass
class Groq(Provider):
    cap: int = 8192
    # A request counts with its token limit.
    tokens_a_minute: int = 300_000

    def refuse(self, request):
        if limit_of(request) > self.cap:
            return invalid(
                f"`max_tokens` must be less than or equal to `{self.cap}`, the maximum value for "
                "`max_tokens` is less than the `context_window` for this model",
                param="max_tokens",
            )
        if (requested := prompt_tokens(request) + limit_of(request)) > self.tokens_a_minute:
            return error(
                413,
                f"Request too large for model `{request['model']}` in organization `org_x` service tier "
                f"`on_demand` on tokens per minute (TPM): Limit {self.tokens_a_minute}, Requested {requested}, "
                "please reduce your message size and try again.",
                type="tokens",
                code="rate_limit_exceeded",
            )
        return None


@dataclass
class DeepSeek(Provider):
    thinks: int = 12_000
    cap: int = 65_536
    # The numbers of the completions, from 0, that it breaks off for want of capacity.
    broken: tuple = ()
    numbers: count = field(default_factory=count)

    def refuse(self, request):
        if format_of(request) == "json_schema":
            return invalid("This response_format type is unavailable now")
        if limit_of(request) > self.cap:
            return invalid(f"Invalid max_tokens value, the valid range of max_tokens is [1, {self.cap}]")
        return None

    def complete(self, request):
        completion = super().complete(request)
        [choice] = completion["choices"]
        choice["message"]["reasoning_content"] = "Let me think."
        if next(self.numbers) in self.broken:
            choice["finish_reason"] = "insufficient_system_resource"
        return completion


@dataclass
class Mistral(Provider):
    thinks: int = 500
    context: int = 131_072
    fields: tuple = (
        "model",
        "messages",
        "max_tokens",
        "temperature",
        "response_format",
        "tools",
        "random_seed",
    )

    def refuse(self, request):
        unknown = [
            {"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"}
            for name in request
            if name not in self.fields
        ]
        if unknown:
            return 422, {"object": "error", "message": {"detail": unknown}, "type": "invalid_request_error"}
        return None

    def complete(self, request):
        room = self.context - prompt_tokens(request)
        completion = super().complete(request | {"max_tokens": min(room, request["max_tokens"])})
        [choice] = completion["choices"]
        if choice["finish_reason"] == "length" and room < request["max_tokens"]:
            choice["finish_reason"] = "model_length"
        choice["message"]["content"] = [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Let me think."}]},
            {"type": "text", "text": choice["message"]["content"]},
        ]
        return completion
