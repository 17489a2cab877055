from pydantic import Field

from runs.models import Run
from studies.documents import StoredDocument


class SimulationParams(StoredDocument, populate_by_name=True):
    """A simulation run's `params`. Every value but the problem is a primary key."""

    targets: list[int] = Field(validation_alias="entrants", serialization_alias="entrants")
    judge: int | None = None
    # The targets whose transcripts go to the judge when the run finishes.
    to_be_judged: list[int] = []
    # The judge's runs, or why it could not start.
    judging: list[int] = []
    judging_problem: str = ""

    def save_to(self, run: Run) -> None:
        run.params = self.as_json()
        run.save(update_fields=["params"])
