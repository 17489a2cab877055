"""Servers that an operator runs."""

from dataclasses import dataclass

from tests.support.providers.base import Provider, limit_of, prompt_tokens


@dataclass
class Ollama(Provider):
    """Drops the oldest messages that do not fit, and then cuts what is left. Only the count shows it."""

    context: int = 4096

    def read(self, request):
        system = [message for message in request["messages"] if message["role"] == "system"]
        rest = request["messages"][len(system) :]
        while (size := prompt_tokens({"messages": system + rest})) > self.context and len(rest) > 1:
            rest = rest[1:]
        return size if size <= self.context else self.context // 2 + 2


@dataclass
class Vllm(Provider):
    context: int = 24_576
    # Later releases stop counting at the limit, and so do not say how long the prompt is.
    counts_prompt: bool = True

    def refuse(self, request):
        sent, limit = prompt_tokens(request), limit_of(request)
        if sent + limit <= self.context:
            return None
        context = f"This model's maximum context length is {self.context} tokens"
        if not self.counts_prompt:
            message = (
                f"{context}. However, you requested {limit} output tokens and your prompt contains at least "
                f"{max(1, self.context + 1 - limit)} input tokens, for a total of at least {self.context + 1} "
                "tokens. Please reduce the length of the input prompt or the number of requested output tokens."
            )
        elif sent >= self.context:
            message = f"{context}. However, your request has {sent} input tokens."
        else:
            message = (
                f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. {context} and your request "
                f"has {sent} input tokens ({limit} > {self.context} - {sent})."
            )
        return 400, {"error": {"message": message, "type": "BadRequestError", "param": None, "code": 400}}
