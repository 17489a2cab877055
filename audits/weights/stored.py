"""What a run records of the weights that it used."""

from pydantic import BaseModel

from runs.models import Run

PARAM = "weights"


class Provenance(BaseModel):
    model: str
    revision: str
    device: str
    dtype: str
    versions: dict[str, str]


def provenance_of(run: Run | None) -> list[Provenance]:
    """In the order of loading. A model has a second entry if the run was resumed on another kind of machine."""
    return [Provenance.model_validate(each) for each in run.params.get(PARAM, [])] if run else []
