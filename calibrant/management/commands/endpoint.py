from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from django.db import transaction

from calibrant.management.base import CalibrantCommand, Report, add_json_flag
from calibrant.management.tables import table
from runs.endpoint_changes import delete_endpoint, edit_endpoint, find_endpoint
from runs.endpoints import (
    MODEL_FIELDS,
    OMITTABLE,
    OPENAI_KEY_ENV,
    amend_model,
    endpoints_at,
    served_model,
    set_limits,
)
from runs.extras_changes import amended, in_words, read_extras, set_extras
from runs.models import Endpoint
from runs.presets import define_from_preset, presets
from studies.errors import InputError

_LIMITS = ("max_concurrency", "requests_per_minute", "timeout_seconds")


class Command(CalibrantCommand):
    help = "List, add, edit or delete model endpoints, or set their limits, extras and models' prices."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="show endpoints, limits and prices")
        limits = actions.add_parser("limits", help="set limits that hold over all workers; 0 lifts one")
        model = actions.add_parser(
            "model", help="set a model's prices and options; the rest stay as they are"
        )
        add = actions.add_parser("add", help="define an endpoint")
        edit = actions.add_parser("edit", help="change its key's variable or, while unused, its address")
        delete = actions.add_parser("delete", help="delete an unused one, with its limits and prices")
        extras = actions.add_parser("extras", help="add body fields, headers or query parameters to calls")
        known = actions.add_parser("presets", help="show the providers that `add --preset` knows")
        for action in (listing, limits, model, add, edit, delete, extras, known):
            add_json_flag(action)
        for action in (limits, model, add, extras):
            action.add_argument("--base-url", help="default: OpenAI's")
        add.add_argument("--preset", choices=presets(), help="a provider's address, variable and settings")
        _add_extras_arguments(extras)
        for action in (edit, delete):
            action.add_argument("id", type=int, help="as `endpoint list` shows it")
        edit.add_argument("--base-url", help="its new address")
        for action in (add, edit):
            action.add_argument(
                "--api-key-env", metavar="VAR", help="the environment variable that holds its key"
            )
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
        if args.action == "presets":
            return _presets()
        if args.action == "add":
            define_from_preset(args.preset, args.base_url, args.api_key_env)
            if args.preset:
                self.note(presets()[args.preset].advice)
        elif args.action == "extras":
            _change_extras(args)
            self.note(
                "Judges that are frozen, and configurations with transcripts, keep the extras that they had."
            )
        elif args.action == "edit":
            _edit(find_endpoint(args.id), args.base_url, args.api_key_env)
        elif args.action == "delete":
            delete_endpoint(find_endpoint(args.id))
        for endpoint in endpoints_at(args.base_url) if args.action in ("limits", "model") else []:
            if args.action == "model":
                amend_model(endpoint, args.model, **{name: getattr(args, name) for name in MODEL_FIELDS})
            else:
                given = {name: getattr(args, name) for name in _LIMITS if getattr(args, name) is not None}
                limits = {name: getattr(endpoint, name) for name in _LIMITS} | given
                lifted: dict[str, Any] = {name: None for name in _LIMITS[:2] if not limits[name]}
                set_limits(endpoint, **(limits | lifted))
        described = [_describe(endpoint) for endpoint in Endpoint.objects.order_by("pk")]
        for pk in (each["id"] for each in described if each["key_pasted"]):
            self.note(
                f"A key seems to be stored as the name of endpoint {pk}'s variable, so it is hidden. "
                f"Correct it with `calibrant endpoint edit {pk} --api-key-env VAR`, and have the key replaced."
            )
        return Report({"endpoints": described}, _as_text(described))


def _add_extras_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="for this model alone (default: all at the endpoint)")
    parser.add_argument("--body", default="", metavar="JSON", help="an object of fields for the body")
    for flag, form, meaning in (
        ("--header", "'NAME: VALUE'", "a header; write a secret as ${VAR}"),
        ("--query", "NAME=VALUE", "a query parameter"),
        ("--remove", "NAME", "drop the extra of this name"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=form, help=f"{meaning}; repeatable")


def _change_extras(args: Namespace) -> None:
    added = read_extras(args.body, args.header, args.query)
    if not added and not args.remove:
        raise InputError("Give --body, --header, --query or --remove.")
    for endpoint in endpoints_at(args.base_url):
        owner = endpoint if args.model is None else served_model(endpoint, args.model.strip())
        set_extras(endpoint, args.model, amended(owner.extras, added, args.remove))


def _presets() -> Report:
    rows = [
        [name, each.base_url or each.example_url, each.api_key_env or "-"] for name, each in presets().items()
    ]
    return Report(
        {"presets": [{"name": name} | asdict(each) for name, each in presets().items()]},
        f"{table(['Preset', 'Endpoint', 'Key'], rows)}\n\nThese come from providers' documents. None was called.",
    )


def _edit(endpoint: Endpoint, base_url: str | None, variable: str | None) -> None:
    if base_url is None and variable is None:
        raise InputError("Give --base-url, --api-key-env or both.")
    # OpenAI's key does not follow an endpoint to another server unless it is named.
    if variable is None and endpoint.api_key_env != OPENAI_KEY_ENV:
        variable = endpoint.api_key_env
    edit_endpoint(endpoint, base_url or endpoint.base_url, variable)


def _describe(endpoint: Endpoint) -> dict[str, Any]:
    return {
        "base_url": endpoint.base_url,
        "api_key_env": endpoint.shown_variable,
        **{name: getattr(endpoint, name) for name in _LIMITS},
        "models": list(endpoint.served.values("name", *MODEL_FIELDS, "extras")),
        "extras": endpoint.extras,
        "id": endpoint.pk,
        "key_pasted": endpoint.has_pasted_key,
    }


def _as_text(endpoints: list[dict[str, Any]]) -> str:
    if not endpoints:
        return "There are no endpoints. `calibrant endpoint add` adds one."
    limits = [
        [endpoint[name] for name in ("id", "base_url", "api_key_env", *_LIMITS)] for endpoint in endpoints
    ]
    models = [
        [endpoint["base_url"], *(model[name] for name in ("name", *MODEL_FIELDS))]
        for endpoint in endpoints
        for model in endpoint["models"]
    ]
    extras = [
        [endpoint["id"], owner.get("name", "(all)"), in_words(owner["extras"])]
        for endpoint in endpoints
        for owner in (endpoint, *endpoint["models"])
        if owner["extras"]
    ]
    tables = [
        (["Id", "Endpoint", "Key", "At once", "A minute", "Timeout"], limits),
        (["Endpoint", "Model", "Input", "Output", "Cached", "Context", "Omitted"], models),
        (["Id", "Model", "Extras"], extras),
    ]
    return "\n\n".join(table(head, [list(map(_cell, row)) for row in rows]) for head, rows in tables if rows)


def _cell(value: object) -> str:
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return text or "-"
