from argparse import ArgumentParser, Namespace
from typing import Any

from django.db import transaction

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from runs.endpoints import MODEL_FIELDS, OMITTABLE, amend_model, endpoints_at, set_limits
from runs.models import Endpoint

_LIMITS = ("max_concurrency", "requests_per_minute", "timeout_seconds")


class Command(CalibrantCommand):
    help = "List model endpoints, or set their limits and their models' prices."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="show endpoints, limits and prices")
        limits = actions.add_parser("limits", help="set limits that hold over all workers; 0 lifts one")
        model = actions.add_parser(
            "model", help="set a model's prices and options; the rest stay as they are"
        )
        for action in (listing, limits, model):
            add_json_flag(action)
        for action in (limits, model):
            action.add_argument("--base-url", help="default: OpenAI's")
        for name, meaning in zip(_LIMITS, ("calls at once", "calls a minute", "for one call"), strict=True):
            limits.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=meaning)
        model.add_argument("model")
        for side in ("input", "output", "cached"):
            model.add_argument(f"--{side}-price", type=float, metavar="USD", help="for a million tokens")
        model.add_argument("--context-tokens", type=int, metavar="N", help="a longer prompt fails unsent")
        model.add_argument(
            "--omit", nargs="*", choices=OMITTABLE, dest="omitted", help="parameters it rejects"
        )

    @transaction.atomic
    def run(self, args: Namespace) -> Report:
        for endpoint in [] if args.action == "list" else endpoints_at(args.base_url):
            if args.action == "model":
                amend_model(endpoint, args.model, **{name: getattr(args, name) for name in MODEL_FIELDS})
            else:
                given = {name: getattr(args, name) for name in _LIMITS if getattr(args, name) is not None}
                limits = {name: getattr(endpoint, name) for name in _LIMITS} | given
                lifted: dict[str, Any] = {name: None for name in _LIMITS[:2] if not limits[name]}
                set_limits(endpoint, **(limits | lifted))
        described = [_describe(endpoint) for endpoint in Endpoint.objects.order_by("pk")]
        return Report({"endpoints": described}, _as_text(described))


def _describe(endpoint: Endpoint) -> dict[str, Any]:
    fields = {name: getattr(endpoint, name) for name in ("base_url", "api_key_env", *_LIMITS)}
    return fields | {"models": list(endpoint.served.values("name", *MODEL_FIELDS))}


def _as_text(endpoints: list[dict[str, Any]]) -> str:
    if not endpoints:
        return "There are no endpoints. `calibrant judge create` adds one."
    limits = [[*endpoint.values()][:-1] for endpoint in endpoints]
    models = [
        [endpoint["base_url"], *model.values()] for endpoint in endpoints for model in endpoint["models"]
    ]
    tables = [
        (["Endpoint", "Key", "At once", "A minute", "Timeout"], limits),
        (["Endpoint", "Model", "Input", "Output", "Cached", "Context", "Omitted"], models),
    ]
    return "\n\n".join(table(head, [list(map(_cell, row)) for row in rows]) for head, rows in tables if rows)


def _cell(value: object) -> str:
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return text or "-"
