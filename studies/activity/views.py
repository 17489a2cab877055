"""Searching the log: a study's for its admins, and the whole site's for operators."""

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from studies.accounts.access import SignedInRequest, StudyRequest, operator_view, study_view
from studies.activity.models import Action, Entry
from studies.models import Role, Study

PAGE_SIZE = 100


class SearchForm(forms.Form):
    words = forms.CharField(label="Person, transcript or page", required=False)
    action = forms.ChoiceField(choices=[("", "Any"), *Action.choices], required=False)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput(attrs={"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput(attrs={"type": "date"}))

    def narrow(self, entries: QuerySet[Entry]) -> QuerySet[Entry]:
        if not self.is_valid():
            return entries.none()
        for word in self.cleaned_data["words"].split():
            places = ("actor__username", "person__username", "transcript__key", "what")
            entries = entries.filter(Q(*[(f"{place}__icontains", word) for place in places], _connector=Q.OR))
        lookups = {"action": "action", "since": "at__date__gte", "until": "at__date__lte"}
        return entries.filter(
            **{lookup: value for name, lookup in lookups.items() if (value := self.cleaned_data[name])}
        )


@study_view(Role.ADMIN)
def study_log(request: StudyRequest, study: Study) -> HttpResponse:
    return _search(request, study.activity.all(), "study.html")


@operator_view
def site_log(request: SignedInRequest) -> HttpResponse:
    return _search(request, Entry.objects.all(), "base.html")


def _search(request: HttpRequest, entries: QuerySet[Entry], layout: str) -> HttpResponse:
    form = SearchForm(request.GET)
    columns = (
        "at",
        "action",
        "what",
        "study__slug",
        "former_study",
        "former_transcript",
        "actor__username",
        "person__username",
        "transcript__key",
    )
    # Counted and paged without the columns' joins, which would be made for every entry.
    found = form.narrow(entries).order_by("-pk").values_list("pk", flat=True)
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = Entry.objects.filter(pk__in=list(page)).order_by("-pk").values(*columns)
    labels = dict(Action.choices)
    rows = [row | {"action": labels[row["action"]]} for row in shown]
    return render(request, "activity/log.html", {"form": form, "page": page, "rows": rows, "layout": layout})
