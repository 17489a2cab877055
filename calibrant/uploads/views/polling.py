from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import retarget

from studies.accounts.access import StudyRequest


def stopped(request: StudyRequest) -> HttpResponse:
    """Ends the polling of work that is being deleted. A reload would cut off the very form that deletes it."""
    return retarget(render(request, "uploads/stopped.html"), "closest .card")
