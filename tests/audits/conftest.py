import pytest

from audits.launching import launch_audit
from audits.models import Audit
from audits.results import report_of
from audits.targets import model_target
from runs.endpoints import define_endpoint


@pytest.fixture
def served(endpoint, work_through):
    return define_endpoint(endpoint.url, None)


@pytest.fixture
def target(served):
    return model_target(served, "subject")


@pytest.fixture
def audited(work_through):
    """Runs a plan to its end, and returns what the command would report."""

    def run(plan, study=None):
        audit = launch_audit(plan, study)
        assert work_through(audit.run).state == "finished", audit.run.pause_reason
        return report_of(Audit.objects.get(pk=audit.pk))

    return run
