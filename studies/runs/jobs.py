"""Moved to `runs.jobs`."""

from runs.jobs import Job, JobClass, Request, Result, Settled, Steps, Subject, Unusable, job_for, register
from runs.models import Endpoint, Run
from runs.replies import Outcome, Reply

__all__ = [
    "Endpoint",
    "Job",
    "JobClass",
    "Outcome",
    "Reply",
    "Request",
    "Result",
    "Run",
    "Settled",
    "Steps",
    "Subject",
    "Unusable",
    "job_for",
    "register",
]
