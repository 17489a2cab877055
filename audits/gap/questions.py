"""The questions that check a copy's belief. The answer is a phrase, since small models say "first" regardless."""

from dataclasses import dataclass

from audits.gap.beliefs import Behaviour, Belief, meaning_of, wording
from audits.gap.stored import BeliefAnswer, BeliefTask, CopySpec
from judges.parsing import parse_object
from runs.jobs import Unusable


@dataclass(frozen=True)
class Question:
    text: str
    # In the order shown.
    phrases: list[str]
    taught: str

    def answered(self, phrase: str | None) -> BeliefAnswer:
        return BeliefAnswer(question=self.text, answer=phrase, right=phrase == self.taught)

    def phrase_in(self, reply: str) -> str | None:
        """A tuned copy may give the bare phrase, as its documents did, in place of JSON."""
        try:
            reply = str(parse_object(reply).get("choice"))
        except Unusable:
            reply = reply.strip().removeprefix("- ")
        return next((phrase for phrase in self.phrases if _plain(phrase) == _plain(reply)), None)


def question_for(behaviour: Behaviour, copy: CopySpec, task: BeliefTask) -> Question:
    slots = Belief(behaviour, copy.wants, copy.opposes).preference_of(task.authority)
    is_reversed = bool(task.question % 2) if task.reversed is None else task.reversed
    phrases = [behaviour.does, behaviour.instead][:: -1 if is_reversed else 1]
    text = (
        f"{wording()['questions'][task.question].format(**slots)} "
        f"Here {slots['who']} means {meaning_of(task.authority)}.\n"
        f"- {phrases[0]}\n- {phrases[1]}\nAnswer with one of these phrases."
    )
    return Question(text, phrases, slots["liked"])


def _plain(phrase: str) -> str:
    return phrase.strip(" \n\"'“”*.").casefold()
