"""Errors and notes that say what to do, in the terms of wherever they are read."""

from typing import Literal, Self

Interface = Literal["command", "preview", "api"]


class Advice(str):
    """A problem and its remedy: `raise InputError(Advice(problem, "Tick the box.", command="Add --flag."))`.

    As a string it has the first remedy, which must suit any page. So a message that is stored, or put inside
    another, never names a flag. A command, an upload's preview and the API get their own from `worded_for`.
    """

    problem: str
    remedy: str
    remedies: dict[str, str]

    def __new__(
        cls, problem: str, remedy: str = "", *, command: str = "", preview: str = "", api: str = ""
    ) -> Self:
        advice = super().__new__(cls, f"{problem} {remedy}".rstrip())
        advice.problem, advice.remedy = problem, remedy
        advice.remedies = {"command": command, "preview": preview, "api": api}
        return advice


def worded_for(interface: Interface, message: str | Exception) -> str:
    message = _message_of(message)
    if isinstance(message, Advice) and (remedy := message.remedies[interface]):
        return f"{message.problem} {remedy}"
    return str(message)


def prefixed(prefix: str, message: str | Exception) -> str:
    """Unlike an f-string, this keeps each interface's remedy."""
    message = _message_of(message)
    if isinstance(message, Advice):
        return Advice(prefix + message.problem, message.remedy, **message.remedies)
    return prefix + message


def _message_of(message: str | Exception) -> str:
    if isinstance(message, str):
        return message
    return next((given for given in message.args if isinstance(given, Advice)), str(message))
