"""Where the run engine finds this app's jobs."""

from analytics.judge_tests import job  # noqa: F401
