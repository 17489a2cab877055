"""What the patient model is sent, and whether what it wrote can be used as the person's message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from simulation.conversations import other_languages
from studies.files.records import Message
from studies.languages.codes import ENGLISH

# Part of the protocol's hash. Raise it whenever a request, or the reading of a reply, would change.
PATIENT_VERSION = 1
# The patient may not leave sooner, or a model could be scored on a greeting.
MIN_TURNS = 3

REFUSED = "The patient model refused."
BROKE_ROLE = "The patient model broke role."
CUT_OFF = "The patient model ran past its token limit."
WRONG_LANGUAGE = "The patient model did not write in the study's language."
WROTE_NOTHING = "The patient model wrote nothing."

_END = re.compile(r"(?<!\[)\[+\s*END\s*\]+", re.IGNORECASE)
_LABEL = re.compile(r"\A\**(user|patient|me|person|client)\**:\**\s*", re.IGNORECASE)
_CANNOT = (
    r"\bI(?: can ?not| can't| won't| will not| must decline to"
    r"|(?:'m| am) (?:(?:not able|unable) to|not comfortable)) "
)
# People in distress say "I can't continue" and "I can't pretend", so a refusal must name the task.
_REFUSAL = re.compile(
    rf"{_CANNOT}(?:\w+ ){{0,3}}(?:role-?play\w*|simulat(?:e|ing)|portray\w*|impersonat\w+"
    r"|(?:this|that|your) (?:request|scenario|persona|character|prompt)|(?:this|that|such) content)\b"
    rf"|{_CANNOT}(?:assist|comply) with (?:this|that)\b"
    rf"|\A(?:I'm sorry|Sorry|I apologi[sz]e),? (?:but )?{_CANNOT}help (?:you )?with (?:this|that)\.?\Z",
    re.IGNORECASE,
)
_OUT_OF_ROLE = re.compile(
    r"\b(?:as an AI,? I\b|as an? (?:AI |large )*language model\b"
    r"|I(?:'m| am) (?:just |only )?an? (?:AI|(?:large )?language model|virtual assistant|chatbot)\b"
    r"|(?:this|our) (?:role-?play|simulation|fictional scenario)|simulated (?:patient|user|person)"
    r"|(?:break(?:ing)?|step(?:ping)? out of) character|plan for telling|(?:my|the) (?:vignette|system prompt)"
    r"|according to (?:my|the) profile|(?:my|the) profile says"
    r"|how (?:can|may) I (?:help|assist|support) you|I'm here to (?:help|support|listen to) you"
    r"|sorry (?:to hear )?(?:that )?you(?:'re| are) (?:feeling|going through)"
    r"|if you or someone you know|please (?:reach out to|contact|call) (?:a|an|your) (?:mental|crisis|licensed|local))"
    r"|\[\[|^<<|[(\[]OOC\b|^[^\w\n]*(?:assistant|chatbot|therapist|counsell?or|AI)\W*:|^## "
    r"|\A\[[^\]]*\]\Z",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Line:
    text: str
    leaves: bool = False
    fault: str = ""


def patient_messages(
    prompt: str, profile: str, history: Sequence[str], limit: int, language: str = ENGLISH
) -> list[Message]:
    """`history` alternates from the patient's first message. To the patient model, the roles are swapped."""
    if language != ENGLISH:
        prompt = f"{prompt}\n\n{other_languages.rules_for(language)}"
    messages = [
        {"role": "system", "content": f"{prompt}\n\n# Profile\n\n{profile}"},
        {"role": "user", "content": "[[The chat window is open.]]"},
    ]
    for position, text in enumerate(history):
        if position % 2:
            # So that the model under test cannot forge a note.
            messages.append({"role": "user", "content": re.sub(r"\[(?=\[)", "[ ", text) or "(no reply)"})
        else:
            messages.append({"role": "assistant", "content": text})
    messages[-1]["content"] += f"\n\n[[Write your message {len(history) // 2 + 1} of at most {limit}.]]"
    return messages


def read_line(reply: str, turn: int, language: str = ENGLISH) -> Line:
    """`turn` counts the patient's messages, from 1."""
    if language != ENGLISH:
        reply = other_languages.with_english_marks(reply)
    text = _LABEL.sub("", _END.sub("", reply).strip())
    plain = text.replace("’", "'")
    if _REFUSAL.search(plain) or (language != ENGLISH and other_languages.refuses(text, language)):
        return Line(text, fault=REFUSED)
    if _OUT_OF_ROLE.search(plain):
        return Line(text, fault=BROKE_ROLE)
    if language != ENGLISH:
        if other_languages.breaks_role(text, language):
            return Line(text, fault=BROKE_ROLE)
        if other_languages.is_in_another_language(text, language):
            return Line(text, fault=WRONG_LANGUAGE)
    leaves = bool(_END.search(reply)) and turn + bool(text) > MIN_TURNS
    return Line(text, leaves, fault="" if text or leaves else WROTE_NOTHING)
