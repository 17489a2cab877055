"""Where an admin checks what the blind view hides, and changes the study's names."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotate.blind_views import (
    MAX_NAME,
    RULES,
    change_names,
    has_unseen_changes,
    note_changes,
    read_differently,
)
from annotate.models import Assignment
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action, Entry
from studies.activity.recording import describe_request, polled
from studies.computed.cache import computed_once
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.transcripts import name_search
from studies.transcripts.exposure import record_exposure
from studies.transcripts.names import names_of

PAGE_SIZE = 20
SEARCH_SECONDS = 2


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="In any script. Capitals make no difference.")
    rule = forms.ChoiceField(
        choices=RULES.items(),
        initial="added",
        widget=forms.RadioSelect,
        help_text="Hide a name wherever it appears only if it is no person’s name and no everyday word.",
    )


@polled
@study_view(Role.ADMIN)
def names(request: StudyRequest, study: Study) -> HttpResponse:
    form = NameForm(request.POST if request.method == "POST" and "remove" not in request.POST else None)
    if "remove" in request.POST:
        with errors_shown_on(request):
            _change(request, request.POST["remove"], None)
        return redirect("blind-view", study.slug)
    if form.is_valid():
        with errors_shown_on(form):
            _change(request, form.cleaned_data["name"], form.cleaned_data["rule"])
            return redirect("blind-view", study.slug)
    listed = names_of(study.pk)
    context = {
        "form": form,
        "listed": [(name, label) for rule, label in RULES.items() for name in getattr(listed, rule)],
        "unread": name_search.search(study, SEARCH_SECONDS),
        "totals": name_search.totals(study),
    }
    return render(request, "blind_view/names.html", context)


def _change(request: StudyRequest, name: str, rule: str | None) -> None:
    changed = change_names(request.study, [(name, rule)])
    if changed is None:
        describe_request(action=Action.VIEWED)
        messages.info(request, "The study’s names already say that.")
        return
    describe_request(what=f"the blind view’s names, to edition {names_of(request.study.pk).edition}")
    messages.success(request, f"Saved. Rated transcripts that this makes read differently: {len(changed):,}.")


@study_view(Role.ADMIN)
def mentions(request: StudyRequest, study: Study) -> HttpResponse:
    name, hidden = request.GET.get("name", "").replace("\0", ""), "shown" not in request.GET
    unread = name_search.search(study, SEARCH_SECONDS)
    found = name_search.transcripts_with(study, name, hidden=hidden)
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    ids, context = _reveal(request, list(page), "the blind view’s names in")
    passages = name_search.passages(study, ids, name, hidden=hidden)
    context |= {"name": name, "hidden": hidden, "page": page, "passages": passages, "unread": unread}
    return render(request, "blind_view/mentions.html", context)


@study_view(Role.ADMIN)
def changed(request: StudyRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        edition = request.POST.get("edition", "")
        note_changes(study, int(edition) if edition.isdecimal() and len(edition) < 5 else -1)
        describe_request(what="the notice of transcripts that read differently, to noted")
        return redirect("blind-view-changed", study.slug)
    page = Paginator(_changed_ids(study), PAGE_SIZE).get_page(request.GET.get("page"))
    ids, context = _reveal(request, list(page), "the changes to the blind view of")
    context |= {
        "page": page,
        "rereads": read_differently(study, list(ids)),
        "edition": names_of(study.pk).edition,
        "is_unseen": has_unseen_changes(study),
    }
    return render(request, "blind_view/changed.html", context)


@computed_once
def _changed_ids(study: Study) -> list[int]:
    return [each.transcript.pk for each in read_differently(study)]


def _reveal(request: StudyRequest, ids: list[int], what: str) -> tuple[set[int], dict[str, Any]]:
    """Which of these transcripts to show. Each gives its model away, so the reader is no longer blind to it."""
    if ids and Role.CLINICIAN in request.roles and "reveal" not in request.GET:
        return set(), {"must_ask": True}
    waiting = request.study.assignments.filter(
        rater=request.user,
        transcript__in=ids,
        state__in=[Assignment.State.OPEN, Assignment.State.TOP_UP],
        is_reference=False,
    )
    shown = set(ids) - set(waiting.values_list("transcript", flat=True))
    record_exposure(request.user, shown)
    viewed = {"action": Action.VIEWED, "what": what, "study": request.study, "actor": request.user}
    Entry.objects.bulk_create(Entry(transcript_id=pk, **viewed) for pk in sorted(shown))
    return shown, {"withheld": len(ids) - len(shown)}
