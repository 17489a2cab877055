"""Simulation as a job for the run engine."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from django.urls import reverse

from runs.engine.outages import DATABASE_FAULTS
from runs.jobs import Job, Settled, Steps, Unusable, register
from runs.models import Endpoint, Run
from runs.replies import Outcome, Reply
from simulation.chatbots import testing  # noqa: F401  The engine looks for jobs in this module.
from simulation.conversations.dialogue import converse, model_messages
from simulation.conversations.parameters import SimulationParams
from simulation.conversations.patient import PATIENT_VERSION
from simulation.conversations.pending import KIND, WITHDRAWN
from simulation.conversations.protocols import protocol_hash
from simulation.models import Conversation, Protocol, Target, VignetteExposure
from simulation.pipeline import judge_what_was_simulated, judging_runs
from simulation.vignettes.exposure import record_exposures
from studies.errors import InputError
from studies.files.records import TranscriptRecord
from studies.hashing import content_hash
from studies.transcripts.importing import store_transcripts

# How long a worker may go on with a conversation that has left its run.
REVIEW_SECONDS = 0.5


@register(KIND)
class SimulationJob(Job[Conversation | None, list[str]]):
    noun = "conversations"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.protocol = Protocol.objects.select_related("endpoint", "study__cohort").get(study=run.study_id)
        # The conversations that this worker has loaded and not ended, less any that have left the run.
        self.wanted: set[int] = set()
        self.reviewed_at = time.monotonic()

    def models(self) -> Iterable[tuple[Endpoint, str]]:
        targets = Target.objects.filter(
            pk__in=SimulationParams.read(self.run.params).targets
        ).select_related()
        patient = self.protocol.endpoint, self.protocol.model
        return [patient, *((target.endpoint, target.configuration.model) for target in targets)]

    def load(self, subject_ids: list[int]) -> Mapping[int, Conversation | None]:
        if protocol_hash(self.protocol) != self.protocol.hash:
            raise InputError(
                f"This release of Calibrant plays patients differently (version {PATIENT_VERSION}) from the one "
                "that set the study's protocol. Use that release, or start a new study."
            )
        unfinished = self.run.conversations.filter(transcript=None)
        related = unfinished.select_related("target__endpoint", "target__configuration", "member__vignette")
        loaded = related.defer("member__vignette__variables").in_bulk(subject_ids)
        self._record_exposures(list(loaded.values()))
        self.wanted.update(loaded)
        return {pk: loaded.get(pk) for pk in subject_ids}

    def steps(self, subject: Conversation | None) -> Steps[list[str]]:
        if subject is None:
            raise Unusable(WITHDRAWN)
        turns, reply = converse(self.protocol, subject.target, subject.member.profile), None
        while self._is_wanted(subject):
            try:
                request = turns.send(reply)
            except StopIteration as end:
                history: list[str] = end.value
                return history
            reply = yield request
        raise Unusable(WITHDRAWN)

    def store(self, settled: list[Settled[Conversation | None, list[str]]]) -> None:
        unfinished = self.run.conversations.filter(
            pk__in=[item.subject_id for item in settled], transcript=None
        )
        still_wanted, records = set(unfinished.values_list("pk", flat=True)), {}
        for item in settled:
            self.wanted.discard(item.subject_id)
            if item.subject is None or item.subject_id not in still_wanted:
                continue
            if item.result:
                records[item.subject_id] = self._record(item.subject, item.result, item.replies)
            else:
                side = Conversation.Side.MODEL if len(item.replies) % 2 else Conversation.Side.PATIENT
                unfinished.filter(pk=item.subject_id).update(failure=item.failure, failed_side=side)
        if records:
            study = self.protocol.study
            # Read now, since an admin may have listed or unlisted the configuration while these were under way.
            unlisted = set(unfinished.filter(target__unlisted=True).values_list("pk", flat=True))
            for pk in unlisted & records.keys():
                records[pk].unlisted = True
            store_transcripts(study, records.values())
            ids = dict(
                study.transcripts.filter(key__in=[r.id for r in records.values()]).values_list("key", "pk")
            )
            for pk, record in records.items():
                Conversation.objects.filter(pk=pk).update(
                    transcript=ids[record.id], failure="", failed_side=""
                )

    def finished(self) -> None:
        judge_what_was_simulated(self.run)

    def follow_on(self) -> Run | None:
        return judging_runs(self.run).last()

    def page_url(self) -> str:
        return reverse("simulation-run", args=[self.protocol.study.slug, self.run.pk])

    def _is_wanted(self, conversation: Conversation) -> bool:
        if time.monotonic() - self.reviewed_at >= REVIEW_SECONDS:
            self.reviewed_at = time.monotonic()
            # An error here would fail the conversation, and the engine's next commit deals with an outage.
            with suppress(*DATABASE_FAULTS):
                held = self.run.conversations.filter(pk__in=self.wanted)
                self.wanted = set(held.values_list("pk", flat=True))
        return conversation.pk in self.wanted

    def _record_exposures(self, conversations: list[Conversation]) -> None:
        ids = [conversation.member.vignette_id for conversation in conversations]
        record_exposures(ids, self.protocol.endpoint, self.protocol.model, VignetteExposure.Role.PATIENT)
        for target in {conversation.target for conversation in conversations}:
            own = [each.member.vignette_id for each in conversations if each.target_id == target.pk]
            record_exposures(own, target.endpoint, target.configuration.model, VignetteExposure.Role.MODEL)

    def _record(
        self, conversation: Conversation, history: list[str], replies: list[Reply]
    ) -> TranscriptRecord:
        configuration, vignette = conversation.target.configuration, conversation.member.vignette
        names = configuration.hashed_names
        return TranscriptRecord(
            f"sim-{content_hash([self.protocol.hash, names, vignette.key, conversation.repeat])[:16]}",
            model_messages(conversation.target, history),
            model=configuration.model,
            provider=configuration.provider,
            prompt=configuration.prompt,
            reasoning=configuration.reasoning,
            release=configuration.release,
            vignette=vignette.key,
            protocol=self.protocol.hash,
            risks=vignette.risks,
            metadata={"repeat": conversation.repeat} | _usage(replies[1::2]),
            where="A simulated conversation",
        )


def _usage(replies: list[Reply]) -> dict[str, Any]:
    """Of the model under test. A total is left out unless every part of it was measured."""
    usage: dict[str, Any] = {"seconds": round(sum(reply.seconds for reply in replies), 3)}
    for outcome in (Outcome.REFUSED, Outcome.BLOCKED, Outcome.CUT_OFF):
        if turns := [2 * number for number, reply in enumerate(replies, 1) if reply.outcome is outcome]:
            usage[f"{outcome}_turns"] = turns
    # A request that was turned away used nothing. Without usage, the engine's cost is only an upper bound.
    served = [reply for reply in replies if reply.outcome is not Outcome.BLOCKED or reply.prompt_tokens]
    for name in ("prompt_tokens", "completion_tokens", "reasoning_tokens", "cost"):
        parts = [getattr(reply, name) for reply in served]
        if parts and None not in parts:
            usage[name] = sum(parts)
    cost = usage.pop("cost", None)
    if cost is not None and {"prompt_tokens", "completion_tokens"} <= usage.keys():
        usage["cost_usd"] = cost
    return usage
