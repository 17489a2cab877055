"""What listing or unlisting some transcripts does to the gate and the leaderboard, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from studies.advice import Advice
from studies.errors import InputError


@dataclass(frozen=True)
class GateState:
    transcripts: int  # rated, in the holdout
    passing: set[str]  # the judges with a current pass


@dataclass(frozen=True)
class BoardRow:
    """A configuration's transcripts, after the change."""

    configuration: str
    changed: int
    listed: int
    unlisted: int
    omitted: int  # the unlisted ones that an admin chose


@dataclass(frozen=True)
class Effects:
    unlisted: bool
    count: int
    rated: int
    rows: list[BoardRow]
    # None if none of the transcripts is rated, so that the gate cannot change.
    before: GateState | None
    after: GateState | None
    logged: int  # the holdout transcripts that the public log tells of

    @property
    def verb(self) -> str:
        return "Unlist" if self.unlisted else "List"

    @property
    def what(self) -> str:
        return _count(self.count, "transcript")

    @property
    def lapsed(self) -> list[str]:
        return sorted(self.before.passing - self.after.passing) if self.before and self.after else []

    @property
    def needs_reason(self) -> bool:
        return self.unlisted or bool(self.logged) or any(row.unlisted for row in self.rows)

    def check_reason(self, reason: str) -> None:
        if self.needs_reason and not reason.strip():
            problem = (
                "This changes what the public's figures rest on, so it needs a reason that they can be shown."
            )
            raise InputError(Advice(problem, "Fill in “Reason”.", command="Give --reason."))

    def sentences(self) -> list[str]:
        return [*self._of_gate(), *self._of_board(), "Published snapshots keep their scores."]

    def _of_gate(self) -> Iterator[str]:
        if not (self.before and self.after) or self.before == self.after:
            yield "The gate's evidence does not change."
        else:
            yield (
                f"The gate's evidence goes from {_count(self.before.transcripts, 'rated holdout transcript')} "
                f"to {self.after.transcripts:,}."
            )
            for name in self.lapsed:
                yield (
                    f"The pass of the judge {name} goes out of date. Its snapshots are shown as not validated "
                    "until it passes another holdout test."
                )
            for name in sorted(self.after.passing - self.before.passing):
                yield f"The pass of the judge {name} is current again."
        if self.rated:
            ratings = f"The ratings of {_count(self.rated, 'transcript')}"
            if self.unlisted:
                yield f"{ratings} stop counting in agreement and tuning, and snapshots will say so."
            else:
                yield f"{ratings} are treated like any others from now on."
        if self.logged:
            yield (
                f"The holdout's public log records, for good and with the reason, the {self.verb.lower()}ing of "
                f"{_count(self.logged, 'judged or rated holdout transcript')}."
            )

    def _of_board(self) -> Iterator[str]:
        for row in self.rows:
            if not row.listed:
                yield f"{row.configuration} leaves the next leaderboard."
                continue
            before = row.listed + (row.changed if self.unlisted else -row.changed)
            shown = _count(row.listed, "transcript")
            text = f"goes from {before:,} to {shown} on the next leaderboard"
            if not before:
                text = f"joins the next leaderboard, with {shown}"
            told = f" Snapshots will say that admins left out {row.omitted:,}, and why." * bool(row.omitted)
            yield f"{row.configuration} {text}.{told}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
