"""The base of every result and set of parameters that is kept as JSON."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel

from studies.errors import InputError


class StoredDocument(BaseModel):
    """Stored JSON is never rewritten, so a field added later needs a default.

    Raise `FORMAT` only for a change that an earlier release would misread.
    """

    FORMAT: ClassVar[int] = 1

    format: int = 0

    def model_post_init(self, context: Any) -> None:
        self.format = self.format or self.FORMAT

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        stored = {"format": 1} | stored  # the first release wrote no such key
        if stored["format"] > cls.FORMAT:
            raise InputError("This was stored by a newer version of Calibrant. Upgrade to read it.")
        return cls.model_validate(stored)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)
