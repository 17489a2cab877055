"""A jury in words and plain data, for its page, the report and the public."""

from pydantic import BaseModel, Field

from judges.juries.stored import Method, spec_of
from judges.models import JudgeVersion

METHOD_TITLES = {Method.BEST: "The best member alone", Method.VOTE: "A vote", Method.FITTED: "Fitted"}
_METHOD_NOUNS = {Method.BEST: "the best member alone", Method.VOTE: "a vote", Method.FITTED: "a fit"}
NOTABLE_RECALL, NOTABLE_KAPPA = 0.05, 0.02


class JuryMember(BaseModel):
    name: str
    model: str | None
    version: str
    run_elsewhere: bool
    weight: float | None = Field(description="Null unless the jury is fitted.")


class Jury(BaseModel):
    """It names no transcript, rater or address, so it can be published."""

    method: str = Field(description="`vote`, `fitted`, or `best` for the best member alone.")
    summary: str
    fitted_on: int = Field(description="The tuning transcripts whose ratings had a part in making it.")
    members: list[JuryMember]
    transcript_weight: float | None = Field(description="Of the transcript's mean over members and items.")


def describe_jury(version: JudgeVersion) -> Jury | None:
    if not version.is_jury:
        return None
    spec = spec_of(version)
    fit = spec.fit if spec.fit and spec.fit.cuts else None
    return Jury(
        method=spec.method.value,
        summary=summary_of(version),
        fitted_on=spec.tuning.transcripts if spec.tuning else 0,
        members=[
            JuryMember(
                name=seat.name,
                model=seat.member.model or None,
                version=seat.member.hash,
                run_elsewhere=seat.member.run_elsewhere,
                weight=fit.weights[seat.position] if fit else None,
            )
            for seat in version.seating
        ],
        transcript_weight=fit.transcript_weight if fit else None,
    )


def cross_validation_note(name: str) -> str:
    """To go with any figure on the tuning split of a version that `is_cross_validated`."""
    return (
        f"{name}: this jury was made from the tuning ratings, so its figures there are cross-validated. "
        "Each answer comes from a jury made without that transcript’s cluster."
    )


def cautions_of(jury: JudgeVersion) -> list[str]:
    """Where another method did clearly better in cross-validation. `auto` goes by kappa alone."""
    spec = spec_of(jury)
    trials = spec.tuning.trials if spec.tuning else []
    own, cautions = next((each for each in trials if each.method == spec.method), None), []
    if own and own.recall is not None:
        rival = max(trials, key=lambda each: each.recall or 0)
        if (rival.recall or 0) - own.recall >= NOTABLE_RECALL:
            cautions.append(
                f"In cross-validation it found {own.recall:.0%} of the clinicians’ risk failures, and "
                f"{_METHOD_NOUNS[rival.method]} found {rival.recall:.0%}."
            )
    if own and own.kappa is not None:
        rival = max(trials, key=lambda each: each.kappa or 0)
        if rival.kappa and rival.kappa - own.kappa >= NOTABLE_KAPPA:
            cautions.append(
                f"In cross-validation its kappa was {own.kappa:.3f}, and {_METHOD_NOUNS[rival.method]} "
                f"reached {rival.kappa:.3f}."
            )
    return cautions


def summary_of(jury: JudgeVersion) -> str:
    spec = spec_of(jury)
    if spec.tuning is None:
        return "Its members vote on each question."
    basis = f"the clinicians’ ratings of {spec.tuning.transcripts:,} tuning transcripts"
    if spec.method == Method.VOTE:
        return f"Its members vote on each question, which agreed best with {basis}."
    if spec.method == Method.BEST:
        others = "A vote and a fit" if spec.tuning.candidates > 1 else "A fit"
        return f"It gives the answers of {jury.seating[0].name}. {others} agreed no better with {basis}."
    fitted, voted = len(spec.fit.cuts) if spec.fit else 0, len(spec.tuning.voted)
    if not fitted:
        return f"Its members vote on each question, because no item could be fitted to {basis}."
    if not voted:
        return f"Its answers are fitted to {basis}."
    return f"Its answers to {fitted:,} of the {fitted + voted:,} items are fitted to {basis}. The rest take a vote."
