"""A study's protocol: its cohort, and how its patients are played."""

from runs.endpoints import amend_model, define_endpoint, served_model
from runs.extras import extras_to_freeze
from runs.models import Endpoint
from simulation.chatbots.definitions import define_chatbot
from simulation.conversations.grid import Called, Model, Patient, shipped_prompt
from simulation.conversations.other_languages import LANGUAGE_VERSION
from simulation.conversations.patient import PATIENT_VERSION
from simulation.conversations.pending import (
    add_conversations,
    conversations_of,
    discard,
    simulation_locked,
    targets_of,
)
from simulation.models import Protocol
from simulation.vignettes.cohorts import frozen_cohort
from studies.errors import InputError
from studies.hashing import content_hash
from studies.holdout import split_new_clusters, stop_waiting
from studies.languages.codes import ENGLISH
from studies.models import Cluster, Split, Study

PATIENT_MAX_TOKENS = 2048
_SETTINGS = ("model", "prompt", "temperature", "max_tokens", "turns")


def protocol_of(study: Study) -> Protocol | None:
    return Protocol.objects.select_related("endpoint").filter(study=study).first()


def is_frozen(study: Study) -> bool:
    return conversations_of(study).exclude(transcript=None).exists()


def protocol_hash(protocol: Protocol) -> str:
    settings = {name: getattr(protocol, name) for name in _SETTINGS}
    if protocol.extras:
        settings["extras"] = protocol.extras
    if protocol.language != ENGLISH:
        settings["language"] = [protocol.language, LANGUAGE_VERSION]
    return content_hash(settings | {"cohort": protocol.study.cohort.hash, "patient": PATIENT_VERSION})


def endpoint_for(called: Called) -> Endpoint:
    if isinstance(called, Model) and called.http:
        chatbot = define_chatbot(called.model, called.http)
        # It reports no tokens, so estimates and budgets leave it out.
        amend_model(chatbot, called.model, input_price=0, output_price=0)
        return chatbot
    endpoint = define_endpoint(called.base_url, called.api_key_env)
    amend_model(endpoint, called.model, input_price=called.input_price, output_price=called.output_price)
    return endpoint


def define_protocol(study: Study, patient: Patient, losses: list[str] | None = None) -> Protocol:
    """Adds to `losses` whatever a change of patient threw away."""
    with simulation_locked(study):
        if not (cohort := frozen_cohort(study)):
            raise InputError(
                "The study has no frozen cohort. Generate or import vignettes, then draw a cohort and freeze it."
            )
        study.refresh_from_db(fields=["language"])
        study.cohort = cohort
        earlier = protocol_of(study)
        protocol = Protocol(
            pk=earlier.pk if earlier else None,
            study=study,
            endpoint=endpoint_for(patient),
            model=patient.model,
            prompt=patient.prompt or shipped_prompt("patient"),
            temperature=patient.temperature,
            max_tokens=patient.max_tokens or PATIENT_MAX_TOKENS,
            turns=patient.turns,
            language=earlier.language if earlier and is_frozen(study) else study.language,
        )
        if earlier and earlier.endpoint == protocol.endpoint and is_frozen(study):
            protocol.extras = earlier.extras
        else:
            protocol.extras = extras_to_freeze(served_model(protocol.endpoint, protocol.model))
        protocol.hash = protocol_hash(protocol)
        if study.edition > 1 and study.transcripts.filter(protocol=protocol.hash, conversation=None).exists():
            raise InputError(
                "An earlier edition had this very cohort and patient. Change the patient, or go on in that edition."
            )
        if earlier is None:
            _split_cohort(study)
        elif earlier.hash != protocol.hash:
            names = (*_SETTINGS, "extras")
            changed = [name for name in names if getattr(earlier, name) != getattr(protocol, name)]
            _start_afresh(study, changed, [] if losses is None else losses)
        protocol.save()
    return protocol


def follow_language(study: Study) -> list[str]:
    """Gives a patient that is not yet frozen the study's language. Returns what that threw away."""
    losses: list[str] = []
    with simulation_locked(study):
        protocol = protocol_of(study)
        if protocol and protocol.language != study.language and not is_frozen(study):
            protocol.language = study.language
            protocol.hash = protocol_hash(protocol)
            _start_afresh(study, ["language"], losses)
            protocol.save()
    return losses


def _start_afresh(study: Study, changed: list[str], losses: list[str]) -> None:
    if is_frozen(study):
        raise InputError(
            f"The study's protocol is frozen, and this changes the patient's {', '.join(changed) or 'version'}. "
            "Leave `patient` out to use the frozen one, or start the study's next edition."
        )
    losses += discard(conversations_of(study), "the earlier patient")
    for target in targets_of(study):
        add_conversations(study, target)


def _split_cohort(study: Study) -> None:
    """Now, so that the holdout follows from the study's seed and not from which conversation ends first."""
    keys = {f"vignette:{key}" for key in study.cohort.members.values_list("vignette__key", flat=True)}
    new = sorted(keys - set(study.clusters.values_list("key", flat=True)))
    created = Cluster.objects.bulk_create(Cluster(study=study, key=key, split=Split.TUNING) for key in new)
    waited = stop_waiting(study.clusters.filter(key__in=keys))
    split_new_clusters(study, [*waited.values(), *(cluster.pk for cluster in created)])
