"""Defining an endpoint, its limits, and the prices and options of its models."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction

from runs.keys import looks_like_key
from runs.models import Endpoint, ServedModel
from studies.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY_ENV = "OPENAI_API_KEY"
OMITTABLE = ("temperature", "seed", "reasoning_effort")
MODEL_FIELDS = ("input_price", "output_price", "cached_price", "context_tokens", "omitted")


def define_endpoint(base_url: str | None, api_key_env: str | None) -> Endpoint:
    url, variable = checked_address(base_url, api_key_env)
    with transaction.atomic():
        endpoint, is_new = Endpoint.objects.get_or_create(base_url=url, api_key_env=variable)
        if is_new:
            _inherit_extras(endpoint)
    return endpoint


def _inherit_extras(endpoint: Endpoint) -> None:
    """Naming another key for an address must not drop what was set for it, such as a ban on keeping data."""
    earlier = (
        Endpoint.objects.filter(base_url=endpoint.base_url).exclude(pk=endpoint.pk).order_by("pk").last()
    )
    if earlier:
        endpoint.extras = earlier.extras
        endpoint.save(update_fields=["extras"])
        for served in earlier.served.all():
            if served.extras:
                endpoint.served.create(name=served.name, extras=served.extras)


def checked_address(base_url: str | None, api_key_env: str | None) -> tuple[str, str]:
    """With no variable named, a key goes only to OpenAI, so that its key is never sent to another server."""
    url = (base_url or OPENAI_URL).strip().rstrip("/")
    _check_url(url)
    variable = api_key_env or (OPENAI_KEY_ENV if url == OPENAI_URL else "")
    if looks_like_key(variable):
        # The value is not repeated, since it may be the key itself.
        raise InputError(
            "Give the name of the environment variable that holds the key, not the key. "
            "A name is words joined by underscores, such as MY_KEY."
        )
    return url, variable


def endpoints_at(base_url: str | None) -> list[Endpoint]:
    """One for each key that is used at this address. If there is none, one is defined."""
    known = Endpoint.objects.filter(base_url=(base_url or OPENAI_URL).strip().rstrip("/"))
    return list(known) or [define_endpoint(base_url, None)]


def set_limits(
    endpoint: Endpoint, *, max_concurrency: int | None, requests_per_minute: int | None, timeout_seconds: int
) -> None:
    """None is no limit."""
    _check_range("The most calls at once", max_concurrency, 1, 100_000)
    _check_range("The most requests a minute", requests_per_minute, 1, 10_000_000)
    _check_range("The timeout in seconds", timeout_seconds, 1, 3600)
    endpoint.max_concurrency, endpoint.requests_per_minute = max_concurrency, requests_per_minute
    endpoint.timeout_seconds = timeout_seconds
    endpoint.save(update_fields=["max_concurrency", "requests_per_minute", "timeout_seconds"])


def describe_model(
    endpoint: Endpoint,
    name: str,
    *,
    input_price: float | None = None,
    output_price: float | None = None,
    cached_price: float | None = None,
    context_tokens: int | None = None,
    omitted: Sequence[str] = (),
) -> ServedModel:
    """Replaces what is known of the model. Prices are in US dollars a million tokens."""
    for price in (input_price, output_price, cached_price):
        _check_range("A price for a million tokens", price, 0, 1_000_000)
    if (input_price is None) != (output_price is None):
        raise InputError("Give both the input price and the output price, or neither.")
    if cached_price is not None and (input_price is None or cached_price > input_price):
        raise InputError("The price of cached input needs an input price, and cannot be above it.")
    _check_range("The context in tokens", context_tokens, 1, 1_000_000_000)
    if unknown := set(omitted) - set(OMITTABLE):
        raise InputError(f"Only {', '.join(OMITTABLE)} can be left out, not {', '.join(sorted(unknown))}.")
    fields = {
        "input_price": input_price,
        "output_price": output_price,
        "cached_price": cached_price,
        "context_tokens": context_tokens,
        "omitted": sorted(set(omitted)),
    }
    return endpoint.served.update_or_create(name=model_name(name), defaults=fields)[0]


def amend_model(endpoint: Endpoint, name: str, **changes: Any) -> None:
    """Like `describe_model`, but whatever is None stays as it was."""
    if given := {field: value for field, value in changes.items() if value is not None}:
        known = served_model(endpoint, name.strip())
        describe_model(endpoint, name, **({field: getattr(known, field) for field in MODEL_FIELDS} | given))


def served_model(endpoint: Endpoint, name: str) -> ServedModel:
    """What is known of a model, which may be nothing."""
    return endpoint.served.filter(name=name).first() or ServedModel(endpoint=endpoint, name=name)


def model_name(name: str) -> str:
    if not 0 < len(name.strip()) <= 200 or not name.strip().isprintable():
        raise InputError("Give the model's name, as one line of up to 200 characters.")
    return name.strip()


def _check_range(what: str, value: float | None, low: int, high: int) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{what} runs from {low} to {high:,}, not {value}.")


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or len(url) > 500 or " " in url or not url.isprintable():
        raise InputError("The base URL must look like https://host/v1 or http://127.0.0.1:8080/v1.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InputError(
            "The base URL cannot hold a password or a query. Keep keys in an environment variable."
        )
    if parts.path.endswith("/chat/completions"):
        raise InputError("Give the base URL without /chat/completions at its end. Calibrant adds that.")
