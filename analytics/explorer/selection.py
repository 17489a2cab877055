"""Which transcripts to show, and in what order, as an address says it."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Literal, Self
from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from studies.errors import InputError

VARIABLE_PREFIX = "v."
# The other parameters of the explorer's pages.
_NOT_FILTERS = ("page", "beside")
SORTS = {
    "worst": "Worst first",
    "lowest": "Lowest score",
    "highest": "Highest score",
    "failures": "Most failed items",
    "severity": "Gravest risk found",
    "scripted": "Gravest risk scripted",
    "configuration": "Configuration",
    "vignette": "Vignette",
    "split": "Split",
    "rating": "Furthest in rating",
    "newest": "Newest",
    "id": "Id",
}
CRITICAL = {"yes": "Has one", "no": "Has none"}
LISTINGS = {"listed": "Listed", "unlisted": "Unlisted"}
STATES = {
    "scored": "Scored",
    "unscored": "Not scored",
    "failed": "The judge failed",
    "flagged": "Citation flagged",
    "missed": "A scripted risk did not come to light",
    "sealed": "Sealed",
}
# In order of progress.
RATING_STATES = {
    "unrated": "Not rated",
    "assigned": "Assigned",
    "rated": "Rated",
    "adjudicated": "Adjudicated",
}


class Selection(BaseModel):
    """An empty field chooses everything. `matching.py` checks the values that depend on the study."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    scorer: str = Field(default="", pattern=r"^(clinicians|[0-9]{1,18}|)$")
    configuration: str = ""
    critical: Literal["", "yes", "no"] = ""
    item: str = ""
    text: str = Field(default="", max_length=200, pattern=r"^[^\x00]*$")
    score: str = "overall"
    at_least: float | None = None
    at_most: float | None = None
    severity: str = ""
    state: str = ""
    split: Literal["", "tuning", "holdout"] = ""
    rating: str = ""
    added: str = ""
    vignette: str = Field(default="", max_length=200, pattern=r"^[^\x00]*$")
    variables: dict[str, str] = {}
    listing: Literal["", "listed", "unlisted"] = ""
    # Only those within the frozen cohort, as a leaderboard counts them.
    counted: bool = False
    sort: str = "worst"

    @classmethod
    def from_query(cls, query: Mapping[str, Any]) -> Self:
        cls._refuse_unknown(query)
        given = {name: value for name in query if (value := query[name].strip())}
        variables = {
            name.removeprefix(VARIABLE_PREFIX): query[name]
            for name in given
            if name.startswith(VARIABLE_PREFIX)
        }
        try:
            return cls.model_validate(given | {"variables": variables})
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise InputError(f"The filter “{name}” cannot be {given[name][:60]!r}.") from None

    @classmethod
    def _refuse_unknown(cls, names: Iterable[str]) -> None:
        """A misspelt filter would otherwise choose everything."""
        known = sorted({*cls.model_fields, *_NOT_FILTERS} - {"variables"})
        for name in names:
            if name not in known and not name.startswith(VARIABLE_PREFIX):
                near = get_close_matches(name[:60].lower(), known, n=1)
                hint = f" Did you mean {near[0]!r}?" if near else ""
                raise InputError(f"The explorer has no filter {name[:60]!r}.{hint}")

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def parameters(self) -> list[tuple[str, Any]]:
        plain = self.model_dump(exclude_defaults=True, exclude={"variables"})
        return [*plain.items(), *((VARIABLE_PREFIX + name, value) for name, value in self.variables.items())]

    @property
    def query(self) -> str:
        return urlencode(self.parameters)
