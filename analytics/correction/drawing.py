"""Draws a planned random sample and gives it to the raters, in one step that cannot be undone."""

from collections import Counter
from dataclasses import dataclass

from analytics.correction.plan import CorrectionPlan, PlanOptions
from analytics.correction.plan_wording import NONE_CHOSEN
from analytics.correction.planning import planned_draw
from annotate.assigning import assign_round
from annotate.effective_ratings import effective_ratings, fully_rated
from annotate.models import RandomDraw, Round
from annotate.progress import caps_note
from annotate.rules import rules_of, working_raters
from annotate.sampling import record_random_draw
from judges.models import Judge
from studies.bulk import id_list
from studies.committed_imports import between_imports
from studies.errors import InputError
from studies.lifecycle import locked
from studies.models import Study


@dataclass(frozen=True)
class Draw:
    plan: CorrectionPlan
    round: Round | None  # None if the sample was drawn already
    unfilled: int  # places that no rater could take

    @property
    def summary(self) -> str:
        if self.round is None:
            return "The sample is drawn already, and drawing again would pick the same transcripts."
        drawn = f"{self.round.name} is drawn, with {self.plan.to_draw:,} transcripts."
        if not self.plan.ratings:
            return f"{drawn} They are all rated already."
        if not self.round.assigned_at:
            return f"{drawn} No clinician can sign in: invite some and assign the round, or import their ratings."
        unfilled = f" Places that nobody can take: {self.unfilled:,}." * bool(self.unfilled)
        return f"{drawn} They are in the raters’ queues.{unfilled}{caps_note(self.round.study)}"


def draw_random_sample(study: Study, judge: Judge, options: PlanOptions | None = None) -> Draw:
    """Tops up whatever is drawn already. With no clinician who can sign in, the round is left to be rated by file."""
    draws = RandomDraw.objects.filter(round__study=study)
    before = draws.count()
    # Planned first, since on SQLite the lock keeps raters from saving.
    planned = between_imports(study, lambda: planned_draw(study, judge, options or PlanOptions()))
    if not any(row.chosen for row in planned.plan.configurations):
        raise InputError(NONE_CHOSEN if planned.plan.possible else planned.plan.summary)
    if not planned.plan.to_draw:
        return Draw(planned.plan, None, 0)
    with locked(study):
        if draws.count() != before:
            raise InputError("Another draw was made just now. Look at the plan again.")
        ids = sorted({*planned.transcript_ids, *planned.rated_twice})
        if study.transcripts.listed().filter(pk__in=id_list(ids)).count() < len(ids):
            raise InputError(
                "Some of its transcripts were unlisted or undone just now. Look at the plan again."
            )
        if planned.plan.ratings and rules_of(study).closed_at:
            raise InputError("Rating is closed in this study. Reopen it before drawing a sample.")
        drawn = record_random_draw(study, planned.transcript_ids, planned.rated_twice)
        return Draw(planned.plan, drawn, assign_round(drawn) if working_raters(study) else 0)


def still_to_rate(study: Study) -> list[dict[str, str | int]]:
    """Each drawn transcript that lacks ratings, and how many, for a panel that rates by file. In the blind order."""
    complete, ratings = fully_rated(study), effective_ratings(study, blind=False)
    have = Counter(rating.transcript_id for rating in ratings if rating.transcript_id in complete)
    draws = RandomDraw.objects.filter(round__study=study)
    twice = set(draws.values_list("rated_twice", flat=True))
    drawn = study.transcripts.listed().filter(pk__in=draws.values("round__transcripts"), erased_at=None)
    needs = (
        (key, 1 + (pk in twice) - have[pk]) for pk, key in drawn.order_by("shuffle").values_list("pk", "key")
    )
    return [{"transcript": key, "ratings": count} for key, count in needs if count > 0]
