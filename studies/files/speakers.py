"""The names that files give to the parties in a conversation."""

from studies.advice import Advice
from studies.errors import InputError
from studies.files.notes import quoted

# Folded. Of two names for one role in a text, the earlier is the speaker: the later turn up in role-play.
_NAMES = {
    "user": ("user", "human", "seeker", "helpseeker", "patient", "client"),
    "assistant": (
        *("assistant", "agent", "chatbot", "bot", "ai", "supporter", "gpt", "chatgpt", "model"),
        *("therapist", "counsellor", "counselor"),
    ),
    "system": ("system",),
    "developer": ("developer",),
    "tool": ("tool", "function", "functioncall", "observation"),
}
ROLES = tuple(_NAMES)
ROLE_OF = {name: role for role, names in _NAMES.items() for name in names}


class UnknownSpeaker(InputError):
    def __init__(self, speaker: str, where: str) -> None:
        say = "Say whether it is the person (`user`) or the chatbot (`assistant`)"
        super().__init__(
            Advice(
                f"{where}: the speaker {quoted(speaker)} is unknown.",
                f"{say}, in the file.",
                command=f"{say}, in the file or with --speaker.",
                preview="Say under Speakers whether it is the person or the chatbot.",
            )
        )
        self.speaker = speaker
