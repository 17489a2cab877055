"""Asks before an action that throws something away. It needs no JavaScript."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from studies.hashing import content_hash
from studies.submissions.resending import KEPT_FIELD, unsent_form

CONFIRMED_FIELD = "confirmed"


def confirmation(
    request: HttpRequest, question: str, losses: Sequence[str], button: str
) -> HttpResponse | None:
    """The page that asks, or None once the person has agreed or if nothing would be lost. For a form with no file:

        if asking := confirmation(request, "Cancel this run?", ["12 transcripts stay unjudged."], "Cancel the run"):
            return asking

    Agreement is to these sentences, so if one has changed meanwhile, the person is asked again.
    """
    agreed_to = content_hash(list(losses))
    if not losses or request.POST.get(CONFIRMED_FIELD) == agreed_to:
        return None
    form = unsent_form(request)
    fields = [(name, value) for name, value in form["fields"] if name not in (CONFIRMED_FIELD, KEPT_FIELD)]
    context = {"question": question, "losses": losses, "button": button}
    return render(
        request,
        "submissions/confirm.html",
        context | form | {"fields": [*fields, (CONFIRMED_FIELD, agreed_to)]},
    )
