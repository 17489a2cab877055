"""Correcting and deleting an endpoint, as far as what uses it allows."""

from collections import Counter
from contextlib import suppress
from typing import Any

from django.db import models, transaction

from runs.endpoints import checked_address
from runs.jobs import job_for
from runs.models import Endpoint, Run
from studies.errors import InputError

_MOST_RUNS_NAMED = 10


def find_endpoint(pk: int) -> Endpoint:
    if 0 < pk < 2**63 and (endpoint := Endpoint.objects.filter(pk=pk).first()):
        return endpoint
    raise InputError(f"There is no endpoint {pk}.")


def uses_of(endpoint: Endpoint) -> list[str]:
    """A phrase for each kind of thing that calls it, or has called it."""
    counts = Counter(
        (_slug_of(row), relation.related_model._meta.verbose_name)
        for relation in Endpoint._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.PROTECT
        for row in relation.related_model._default_manager.filter(**{relation.field.name: endpoint})
    )
    uses = [
        f"{count:,} {noun}{'s' * (count > 1)}{f' in the study {slug}' if slug else ''}"
        for (slug, noun), count in sorted(counts.items())
    ]
    # An audit names its endpoints in its run's parameters alone.
    if runs := [str(run.pk) for run in Run.objects.order_by("pk") if _calls(run, endpoint)]:
        more = f" and {len(runs) - _MOST_RUNS_NAMED:,} more" if runs[_MOST_RUNS_NAMED:] else ""
        uses.append(f"run{'s' * (len(runs) > 1)} {', '.join(runs[:_MOST_RUNS_NAMED])}{more}")
    return uses


@transaction.atomic
def edit_endpoint(endpoint: Endpoint, base_url: str | None, api_key_env: str | None) -> None:
    """The variable has no bearing on any answer. The address is in judges' hashes and in the exposure log."""
    url, variable = checked_address(base_url, api_key_env)
    _lock(endpoint)
    if url != endpoint.base_url:
        if uses := uses_of(endpoint):
            raise InputError(
                f"The address cannot change, because it is on record for {'; '.join(uses)}. "
                "Add an endpoint for the new address, and choose that one instead."
            )
        endpoint.rate_limit = {}
    if twin := Endpoint.objects.filter(base_url=url, api_key_env=variable).exclude(pk=endpoint.pk).first():
        raise InputError(
            f"Endpoint {twin.pk} has this address and variable. "
            "Delete whichever of the two is unused, or give this one a variable of its own."
        )
    endpoint.base_url, endpoint.api_key_env = url, variable
    endpoint.save(update_fields=["base_url", "api_key_env", "rate_limit"])


def require_unused(endpoint: Endpoint) -> None:
    if uses := uses_of(endpoint):
        raise InputError(f"This endpoint cannot be deleted, because it is on record for {'; '.join(uses)}.")


@transaction.atomic
def delete_endpoint(endpoint: Endpoint) -> None:
    """With its limits, and its models' prices and options."""
    _lock(endpoint)
    require_unused(endpoint)
    endpoint.delete()


def _lock(endpoint: Endpoint) -> None:
    list(Endpoint.objects.select_for_update().filter(pk=endpoint.pk))


def _slug_of(row: Any) -> str:
    study = getattr(getattr(row, "configuration", row), "study", None)
    return study.slug if study else ""


def _calls(run: Run, endpoint: Endpoint) -> bool:
    # A job that can no longer run refuses to say, or is no longer installed.
    with suppress(InputError, KeyError):
        job = job_for(run)
        holds_it = job.is_on_record or run.state == Run.State.RUNNING
        return holds_it and any(called == endpoint for called, _ in job.models())
    return False
