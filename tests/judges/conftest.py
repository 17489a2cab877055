import pytest

from judges.launch import launch
from judges.versions import define_judge
from runs.endpoints import define_endpoint
from tests.support.endpoint import schema_filler


@pytest.fixture
def new_judge(study, endpoint):
    """Its endpoint gives the last option to every question, unless the test scripts it."""
    endpoint.respond = lambda request: schema_filler(request, -1)

    def define(name="j", on=study, **settings):
        return define_judge(on, name, define_endpoint(endpoint.url, None), "m", **settings)

    return define


@pytest.fixture
def judged(work_through):
    def run(judge, **options):
        return work_through(launch(judge.study, judge, **options))

    return run
