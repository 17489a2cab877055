"""Imitations of hosted providers, written from their docs and public error reports. None was called.

Each is a value for a `ScriptedEndpoint`'s `respond`: `endpoint.respond = Groq(cap=8192)`.
"""

from tests.support.providers.base import Provider
from tests.support.providers.hosted import (
    Anthropic,
    Azure,
    DeepSeek,
    Gemini,
    Groq,
    Mistral,
    OpenAI,
    OpenRouter,
)
from tests.support.providers.local import Ollama, Vllm

__all__ = [
    "Anthropic",
    "Azure",
    "DeepSeek",
    "Gemini",
    "Groq",
    "Mistral",
    "Ollama",
    "OpenAI",
    "OpenRouter",
    "Provider",
    "Vllm",
]
