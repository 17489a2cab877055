"""A model's reasoning, which is kept apart from the transcript that raters and judges see."""

from runs.engine.ledger import accepted_replies
from simulation.models import Conversation
from studies.transcripts.blinding import inline_reasoning
from studies.transcripts.models import Transcript


def reasoning_of(transcript: Transcript) -> dict[int, str]:
    """By the turn's number in the blind view. Nothing in it is masked."""
    apart, inline = _from_calls(transcript), inline_reasoning(transcript)
    return {
        number: "\n".join(filter(None, [apart.get(number), inline.get(number)]))
        for number in sorted(apart | inline)
    }


def _from_calls(transcript: Transcript) -> dict[int, str]:
    conversation = Conversation.objects.filter(transcript=transcript).first()
    if conversation is None or conversation.run_id is None:
        return {}
    turns = enumerate(accepted_replies(conversation.run_id, conversation.pk), start=1)
    return {
        number: reasoning
        for number, reply in turns
        if number % 2 == 0 and (reasoning := reply.reasoning.strip())
    }
