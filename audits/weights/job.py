"""What jobs on open weights share: each model that they load is on the run's record."""

from collections.abc import Mapping

from django.db import transaction

from audits.base_job import CaseJob
from audits.models import Case
from audits.stored import CaseData
from audits.weights.loading import Head, Loaded, load_model
from audits.weights.stored import PARAM, provenance_of
from runs.engine.leases import lock_run
from runs.local.jobs import LocalJob
from runs.models import Run


def load_for(run: Run, name: str, head: Head = "causal", *, half_on_cpu: bool = False) -> Loaded:
    """A run that is resumed gets the revision that it began with."""
    earlier = provenance_of(Run.objects.get(pk=run.pk))
    revision = next((each.revision for each in earlier if each.model == name), "")
    loaded = load_model(name, head, revision, half_on_cpu=half_on_cpu)
    if loaded.provenance not in earlier:
        with transaction.atomic():
            entries = [each.model_dump() for each in [*earlier, loaded.provenance]]
            Run.objects.filter(pk=run.pk).update(params=lock_run(run.pk).params | {PARAM: entries})
    return loaded


class WeightsJob(LocalJob[Case, CaseData], CaseJob):
    """Of an audit whose cases are computed. Launch its `Plan` with `launch_audit`, as any other."""

    def load(self, subject_ids: list[int]) -> Mapping[int, Case]:
        return self.audit.cases.in_bulk(subject_ids)
