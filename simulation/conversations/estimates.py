"""What some conversations are likely to take, before any of them is simulated."""

from dataclasses import dataclass
from statistics import fmean

from django.db.models import Avg, Count, QuerySet
from django.db.models.functions import Length

from runs.estimates import PlannedCalls, tokens_in
from simulation.models import Conversation, Protocol, Target

# Guesses, in characters, until the study has conversations of its own to go by.
_MESSAGE = 200
_REPLY = 900
_REASONING = 2000
_SAMPLE = 50


@dataclass(frozen=True)
class Shape:
    """Of a typical conversation, in turns and characters."""

    turns: float
    message: float
    reply: float

    @property
    def characters(self) -> float:
        return self.turns * (self.message + self.reply)


def typical_shape(protocol: Protocol) -> Shape:
    simulated = protocol.study.transcripts.benchmark().filter(conversation__isnull=False, erased_at=None)
    sample = list(simulated.order_by("shuffle").values_list("messages", flat=True)[:_SAMPLE])
    if not sample:
        return Shape(protocol.turns, _MESSAGE, _REPLY)
    messages, replies = (
        [len(message["content"]) for each in sample for message in each if message["role"] == role]
        for role in ("user", "assistant")
    )
    return Shape(len(replies) / len(sample), fmean(messages), fmean(replies))


def plan_conversations(
    protocol: Protocol, conversations: QuerySet[Conversation], shape: Shape
) -> list[PlannedCalls]:
    profile = protocol.study.cohort.members.aggregate(size=Avg(Length("profile")))["size"]
    # Each call sends all that came before it, which is on average half of the conversation.
    history = (shape.turns - 1) / 2 * (shape.message + shape.reply)
    counts = dict(conversations.values_list("target").annotate(Count("pk")).order_by())
    plans = []
    for target in Target.objects.filter(pk__in=counts).select_related("configuration", "endpoint"):
        calls = round(counts[target.pk] * shape.turns)
        thinking = _REASONING if target.configuration.reasoning not in ("", "none") else 0
        # A chatbot behind its own API reports no tokens.
        counted = 0 if target.endpoint.http else calls
        plans += [
            PlannedCalls(
                protocol.endpoint,
                protocol.model,
                calls,
                tokens_in(calls * (len(protocol.prompt) + profile + history)),
                tokens_in(calls * shape.message),
            ),
            PlannedCalls(
                target.endpoint,
                target.configuration.model,
                calls,
                tokens_in(counted * (len(target.system_prompt) + history + shape.message)),
                tokens_in(counted * (shape.reply + thinking)),
            ),
        ]
    return plans
