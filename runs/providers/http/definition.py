"""How to call a chatbot: the `http` block of a grid, as it is checked and stored."""

import json
import re
from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, urlsplit

import jmespath
from pydantic import BaseModel, ConfigDict, StringConstraints, field_validator, model_validator

from runs.keys import refuse_pasted_secrets
from runs.providers.http.templates import NAMES, PLACEHOLDER, placeholders_in, strings_in
from runs.replies import storable
from studies.errors import InputError

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SET_BY_THE_CLIENT = {"content-length", "transfer-encoding", "connection"}
_LONGEST_BODY = 100_000
_EVERY_NAME = ", ".join(f"{{{{{name}}}}}" for name in NAMES)

Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]


class HttpApi(BaseModel):
    """No error repeats a value, since one may be a key that was pasted in."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    url: Line
    headers: dict[str, Annotated[str, StringConstraints(strip_whitespace=True)]] = {}
    body: dict[str, Any] | list[Any]
    reply: Line
    session: Line = ""

    @classmethod
    def stored(cls, http: Any) -> Self:
        """Not checked again, since what looks like a secret depends on the environment."""
        return cls.model_construct(**http)

    @property
    def placeholders(self) -> set[str]:
        return placeholders_in([self.url, self.headers, self.body])

    @property
    def is_sent_history(self) -> bool:
        return "messages" in self.placeholders

    @property
    def is_stateful(self) -> bool:
        """It may keep what it is sent. Only one that gets the whole history, and no id, is known not to."""
        return self.placeholders - {"message"} != {"messages"}

    @property
    def needs_plain_session(self) -> bool:
        """The session is spelled as text somewhere, so it cannot be an object."""
        in_text = [text for text in strings_in(self.body) if not PLACEHOLDER.fullmatch(text)]
        return "session" in placeholders_in([self.url, self.headers, in_text])

    @property
    def caution(self) -> str:
        if self.placeholders != {"message"}:
            return ""
        return (
            "The chatbot is sent each message alone, so it cannot tell one conversation from another. "
            "Add {{conversation}}, {{session}} or {{messages}}."
        )

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or not re.fullmatch(r"[!-~]+", PLACEHOLDER.sub("", url)):
            raise ValueError("this must look like https://host/path, in ASCII and with no spaces")
        if re.search("[@{}$]", parts.netloc) or "#" in url:
            raise ValueError("the host is written out, with no password, and the address has no #")
        if placeholders_in(parts.path) & {"message", "session"}:
            raise ValueError("the path can hold only {{conversation}}; put the rest in the query or the body")
        _refuse_secrets(
            [parts.path, [{name: value} for name, value in parse_qsl(parts.query, True)]], "the url"
        )
        return url

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        _refuse_secrets(headers, "the headers")
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name) or not re.fullmatch(r"[ -~]*", value):
                raise ValueError("a header's name is one word, and its value one line of ASCII")
            if name.lower() in _SET_BY_THE_CLIENT:
                raise ValueError(f"Calibrant sets {name} itself")
        if "message" in placeholders_in(headers):
            raise ValueError("a header cannot hold a message; put {{message}} in the body")
        return headers

    @field_validator("body", mode="before")
    @classmethod
    def _check_body(cls, body: Any) -> Any:
        if not isinstance(body, dict | list):
            raise ValueError('this must be a mapping or a list, such as {"text": "{{message}}"}')
        try:
            text = json.dumps(body, ensure_ascii=False, allow_nan=False)
        except ValueError:
            raise ValueError("a number is too large for JSON") from None
        if len(text) > _LONGEST_BODY or storable(text) != text or "\\u0000" in text:
            raise ValueError(f"this must be ordinary text, of up to {_LONGEST_BODY:,} characters")
        if len(PLACEHOLDER.findall(text)) > sum(len(PLACEHOLDER.findall(each)) for each in strings_in(body)):
            raise ValueError("a placeholder can be a field's value, but not its name")
        _refuse_secrets(body, "the body")
        return body

    @field_validator("reply", "session")
    @classmethod
    def _check_path(cls, path: str) -> str:
        try:
            if path:
                jmespath.compile(path)
        except (jmespath.exceptions.JMESPathError, RecursionError):
            raise ValueError("this must be a JMESPath expression, such as output[0].text") from None
        return path

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        used = self.placeholders
        if not self.reply:
            raise ValueError("say with `reply` where the answer holds the reply")
        if used - set(NAMES):
            raise ValueError(f"the only placeholders are {_EVERY_NAME}")
        if not used & {"message", "messages"}:
            raise ValueError(
                "the chatbot is sent nothing to answer; put {{message}} or {{messages}} in the body"
            )
        in_text = [text for text in strings_in(self.body) if not PLACEHOLDER.fullmatch(text)]
        if "messages" in placeholders_in([self.url, self.headers, in_text]):
            raise ValueError("{{messages}} is a list, so it must be the whole of a value in the body")
        if "session" in used and not self.session:
            raise ValueError("{{session}} needs `session`, which says where an answer holds it")
        return self


def _refuse_secrets(template: Any, where: str) -> None:
    """A placeholder counts as a variable, so that `token: "{{session}}"` is not taken for a pasted secret."""
    try:
        refuse_pasted_secrets(json.loads(PLACEHOLDER.sub("${FILLED}", json.dumps(template))), where)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None
