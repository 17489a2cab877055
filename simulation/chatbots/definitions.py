"""Defining, correcting and deleting a chatbot. It is an endpoint that only a configuration can have."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from runs.control import cancel_run
from runs.endpoints import model_name
from runs.models import Endpoint
from runs.providers.http.definition import HttpApi
from simulation.chatbots.testing import tests_of
from simulation.models import Target
from studies.errors import InputError
from studies.hashing import content_hash


def chatbots() -> QuerySet[Endpoint]:
    return Endpoint.with_chatbots.exclude(http_hash="").order_by("pk")


def find_chatbot(pk: int) -> Endpoint:
    if 0 < pk < 2**63 and (chatbot := chatbots().filter(pk=pk).first()):
        return chatbot
    raise InputError(f"There is no chatbot {pk}.")


def define_chatbot(name: str, api: HttpApi) -> Endpoint:
    """One that is already called in just this way is returned, and keeps its name."""
    fields = _fields(name, api)
    known = {key: fields.pop(key) for key in ("base_url", "http_hash")}
    return Endpoint.with_chatbots.get_or_create(**known, defaults=fields)[0]


@transaction.atomic
def correct_chatbot(chatbot: Endpoint, name: str, api: HttpApi) -> Endpoint:
    """A configuration's chatbot stays as it is but for its name, and the corrected one is added beside it."""
    _lock(chatbot)
    fields = _fields(name, api)
    if fields["http_hash"] != chatbot.http_hash:
        if twin := chatbots().filter(http_hash=fields["http_hash"]).first():
            raise InputError(f"That is already defined, as {twin}.")
        if uses_of(chatbot):
            return define_chatbot(name, api)
        fields["rate_limit"] = {}
    chatbots().filter(pk=chatbot.pk).update(**fields)
    return find_chatbot(chatbot.pk)


def uses_of(chatbot: Endpoint) -> list[str]:
    targets = Target.objects.filter(endpoint=chatbot).select_related("configuration__study").order_by("pk")
    return [f"{each.configuration.name} in the study {each.configuration.study.slug}" for each in targets]


@transaction.atomic
def delete_chatbot(chatbot: Endpoint) -> None:
    for run in tests_of(chatbot):
        cancel_run(run)
    _lock(chatbot)
    if uses := uses_of(chatbot):
        raise InputError(f"This chatbot cannot be deleted, because it is on record for {'; '.join(uses)}.")
    chatbot.delete()


def _fields(name: str, api: HttpApi) -> dict[str, Any]:
    stored = api.model_dump()
    return {
        "chatbot_name": model_name(name),
        "base_url": api.url,
        "http": stored,
        "http_hash": content_hash(stored),
    }


def _lock(chatbot: Endpoint) -> None:
    list(chatbots().select_for_update().filter(pk=chatbot.pk))
