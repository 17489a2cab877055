"""How large a run has learned that its calls to each model can be."""

from collections.abc import Callable

from pydantic import Field

from studies.documents import StoredDocument


class Sizes(StoredDocument):
    most_questions: int | None = None
    most_tokens: int | None = Field(default=None, description="In a reply.")
    context: int | None = Field(default=None, description="The most in a prompt and its reply together.")
    more_tokens: int = Field(default=0, description="Added to a reply's limit, for reasoning.")
    overrun: int = Field(default=0, description="The longest reply that was billed beyond its limit.")

    def joined(self, other: "Sizes") -> "Sizes":
        """With what both know. The order makes no difference, so workers need not agree on one."""
        return Sizes(
            most_questions=least(self.most_questions, other.most_questions),
            most_tokens=least(self.most_tokens, other.most_tokens),
            context=least(self.context, other.context),
            more_tokens=max(self.more_tokens, other.more_tokens),
            overrun=max(self.overrun, other.overrun),
        )


def least(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)


def key_of(endpoint_id: int, model: str) -> str:
    return f"{endpoint_id} {model}"


def sizes_of(stored: dict[str, dict[str, int]]) -> dict[str, Sizes]:
    """From `Run.sizes`, by `key_of`."""
    return {key: Sizes.read(sizes) for key, sizes in stored.items()}


def without_token_limits(stored: dict[str, dict[str, int]]) -> dict[str, dict[str, int]]:
    """For a retry, before which a server may have been given more room. They cost nothing to learn again."""
    forgotten = {"most_tokens": None, "context": None}
    return {key: sizes.model_copy(update=forgotten).as_json() for key, sizes in sizes_of(stored).items()}


_IN_WORDS: dict[str, Callable[[int], str]] = {
    "most_questions": "at most {:,} questions in a call".format,
    "most_tokens": "at most {:,} tokens in a reply".format,
    "context": "at most {:,} tokens in a prompt and its reply together".format,
    "more_tokens": "{:,} more tokens for reasoning".format,
}


def size_notes(stored: dict[str, dict[str, int]]) -> list[str]:
    """A sentence for each model whose calls were resized."""
    notes = []
    for key, sizes in sizes_of(stored).items():
        if changes := [words(size) for name, words in _IN_WORDS.items() if (size := getattr(sizes, name))]:
            notes.append(f"Calls to {key.partition(' ')[2]} were resized to suit it: {'; '.join(changes)}.")
    return notes
