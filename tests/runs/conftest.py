import os

import pytest

from runs.control import create_run
from runs.endpoints import define_endpoint
from tests.runs.chat import ChatJob, echo

# It starts a PostgreSQL and a Redis of its own to break, and so runs only in the pass that has their programs.
collect_ignore = [] if os.environ.get("REDIS_URL") else ["test_cluster_faults.py"]


@pytest.fixture
def chat(endpoint, work_through):
    """Starts a run of `ChatJob` on an endpoint that echoes."""
    endpoint.respond = echo
    ChatJob.stored.clear()

    def start(items=1, *, concurrency=4, budget=None, study=None, **params):
        params = {"endpoints": [define_endpoint(endpoint.url, None).pk]} | params
        return create_run(
            "chat",
            range(items),
            title="Chat",
            params=params,
            concurrency=concurrency,
            budget=budget,
            study=study,
        )

    return start


@pytest.fixture
def served(endpoint, transactional_db):
    return define_endpoint(endpoint.url, None)
