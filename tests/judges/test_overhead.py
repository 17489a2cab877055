"""What keeps a judging run near a bare loop's speed, counted and not timed."""

import subprocess
import sys

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from judges.launch import launch
from tests.support.studies import add_transcripts

START_UP = """
import sys
from calibrant import cli
sys.argv = ["calibrant", "judge", "run", "--help"]
try:
    cli.main()
except SystemExit:
    pass
from calibrant.workers import load_client
load_client()
print(sum(name.startswith("openai.") for name in sys.modules), "scipy" in sys.modules)
import openai
client = openai.OpenAI(api_key="none")
client.batches, client.files
from openai.types import Batch
"""


@pytest.mark.on_one_database
def test_a_run_starts_without_the_statistics_or_the_clients_typed_models(site):
    printed = subprocess.check_output([sys.executable, "-c", START_UP], env=site.env, text=True)
    modules, has_scipy = printed.splitlines()[-1].split()
    # A plain import loads over 600.
    assert int(modules) < 250 and has_scipy == "False"


def test_a_commit_takes_few_queries_and_none_reads_all_of_the_verdicts(study, new_judge, work_through):
    add_transcripts(study, 12)
    run = launch(study, new_judge(), concurrency=12)
    with CaptureQueriesContext(connection) as captured:
        work_through(run)
    queries = [query["sql"] for query in captured]
    assert run.items.filter(state="done").count() == 12
    transactions = "\n".join(queries).split("BEGIN")
    commits = [each.partition("COMMIT")[0] for each in transactions if 'INSERT INTO "judges_verdict"' in each]
    assert commits and max(len(each.strip().splitlines()) for each in commits) <= 14
    if connection.vendor == "sqlite":
        reads = [sql for sql in queries if sql.startswith("SELECT") and 'FROM "judges_verdict"' in sql]
        plans = [connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchone()[-1] for sql in reads]
        assert plans and all("transcript_id=?" in plan for plan in plans)
