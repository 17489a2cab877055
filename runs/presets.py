"""Known providers' addresses and settings, which are data in `presets.toml`."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from django.db import transaction

from runs.endpoints import checked_address, define_endpoint
from runs.extras import Extras, merged
from runs.models import Endpoint
from studies.advice import Advice
from studies.errors import InputError


@dataclass(frozen=True)
class Preset:
    title: str
    advice: str
    # Empty where each customer has an address of their own, like `example_url`.
    base_url: str = ""
    example_url: str = ""
    api_key_env: str = ""
    max_concurrency: int | None = None
    timeout_seconds: int | None = None
    extras: Extras = field(default_factory=dict)
    ignores: list[str] = field(default_factory=list)


@cache
def presets() -> dict[str, Preset]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Preset(**fields) for name, fields in listed.items()}


def preset_at(endpoint: Endpoint) -> Preset | None:
    """The hosted provider whose address this is. Any server may listen on a local one."""
    is_hosted = endpoint.base_url.startswith("https:")
    return next(
        (each for each in presets().values() if is_hosted and each.base_url == endpoint.base_url), None
    )


@transaction.atomic
def define_from_preset(preset: str | None, base_url: str | None, api_key_env: str | None) -> Endpoint:
    """What is given, or was set earlier, goes before the preset. With none, this is `define_endpoint`."""
    if not preset:
        return define_endpoint(base_url, api_key_env)
    chosen = presets()[preset]
    if not (base_url := base_url or chosen.base_url):
        raise InputError(
            Advice(
                f"{chosen.title} gives each customer an address, like {chosen.example_url}.",
                "Enter yours as the base URL.",
                command="Give yours with --base-url.",
            )
        )
    url, variable = checked_address(base_url, api_key_env or chosen.api_key_env)
    is_new = not Endpoint.objects.filter(base_url=url, api_key_env=variable).exists()
    endpoint = define_endpoint(url, variable)
    endpoint.extras = merged(chosen.extras, endpoint.extras)
    if is_new:
        endpoint.max_concurrency = chosen.max_concurrency
        endpoint.timeout_seconds = chosen.timeout_seconds or endpoint.timeout_seconds
    endpoint.save(update_fields=["extras", "max_concurrency", "timeout_seconds"])
    return endpoint
