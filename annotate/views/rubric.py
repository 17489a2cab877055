"""Viewing, copying, editing and previewing a study's rubric."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from annotate.models import Assignment
from annotate.questions import questions_html
from annotate.rubric_change import change_rubric, is_in_use
from studies.accounts.access import StudyRequest, study_view
from studies.accounts.models import User
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study
from studies.rubrics.comparison import unchanged_cells
from studies.rubrics.definition import Item, Scale
from studies.rubrics.editing import reword_item
from studies.rubrics.library import NAMES, history_of, read_rubric_source
from studies.rubrics.parsing import parse_rubric

# Read only when chosen, since combining two rubrics takes over a second.
_BUILT_IN = {f"Built in: {name}": name for name in NAMES}


class SourceForm(forms.Form):
    source = forms.CharField(
        label="The rubric, as YAML",
        strip=False,
        widget=forms.Textarea(attrs={"rows": 28, "class": "source", "spellcheck": "false"}),
    )
    based_on = forms.IntegerField(widget=forms.HiddenInput)

    def clean_source(self) -> str:
        return str(self.cleaned_data["source"]).replace("\r\n", "\n")


class WordingForm(forms.Form):
    text = forms.CharField(label="Question", widget=forms.Textarea(attrs={"rows": 2}))
    guidance = forms.CharField(required=False, widget=forms.Textarea(attrs={"rows": 8}))
    based_on = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, item: Item, scale: Scale, based_on: int, data: Any) -> None:
        super().__init__(data, initial={"text": item.text, "guidance": item.guidance, "based_on": based_on})
        self.keys = scale.keys
        for place, option in enumerate(scale.options):
            self.fields[f"anchor{place}"] = forms.CharField(
                label=f"What earns “{option.title}”",
                required=False,
                initial=item.anchors.get(option.key),
                widget=forms.Textarea(attrs={"rows": 2}),
            )

    def wording(self) -> dict[str, Any]:
        anchors = {key: self.cleaned_data[f"anchor{place}"] for place, key in enumerate(self.keys)}
        return {
            "text": self.cleaned_data["text"],
            "guidance": self.cleaned_data["guidance"],
            "anchors": anchors,
        }


@study_view(Role.ADMIN)
def rubric(request: StudyRequest, study: Study) -> HttpResponse:
    context = {
        "rubric": study.rubric,
        "versions": history_of(study.rubric_version),
        "in_use": is_in_use(study),
    }
    return render(request, "annotate/panel/rubric.html", context)


@study_view(Role.ADMIN)
def preview(request: StudyRequest, study: Study) -> HttpResponse:
    return render(
        request, "annotate/panel/rubric_preview.html", {"questions": questions_html(study.rubric.flat, {})}
    )


@study_view(Role.ADMIN)
def download(request: StudyRequest, study: Study, number: int) -> HttpResponse:
    version = next((each for each in history_of(study.rubric_version) if each.number == number), None)
    if version is None:
        raise Http404
    disposition = content_disposition_header(True, f"{study.slug}-rubric-{number}.yaml")
    return HttpResponse(
        version.source,
        content_type="application/yaml; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


@study_view(Role.ADMIN)
def edit(request: StudyRequest, study: Study) -> HttpResponse:
    copy, others = request.GET.get("copy", ""), _sources_to_copy(study, request.user)
    source = (
        read_rubric_source(_BUILT_IN[copy])
        if copy in _BUILT_IN
        else others.get(copy, study.rubric_version.source)
    )
    form = SourceForm(posted(request), initial={"source": source, "based_on": study.rubric_version_id})
    action = request.POST.get("action")
    if action in ("review", "save") and form.is_valid():
        with errors_shown_on(form):
            if action == "review":
                return _review(request, **form.cleaned_data)
            change = change_rubric(study, **form.cleaned_data)
            describe_request(what=f"the rubric, to version {change.version.number}")
            messages.success(
                request,
                f"The rubric is now version {change.version.number}. Ratings carried over: {change.carried_over}. "
                f"Sent back for a top-up: {change.top_ups}.",
            )
            _warn_of_held_back_practice(request, study)
            return redirect("rubric", study.slug)
    return render(request, "annotate/panel/rubric_edit.html", {"form": form, "copies": [*_BUILT_IN, *others]})


@study_view(Role.ADMIN)
def edit_item(request: StudyRequest, study: Study, position: int) -> HttpResponse:
    items = study.rubric.definition.items
    if position >= len(items):
        raise Http404
    item = items[position]
    form = WordingForm(item, study.rubric.scales[item.scale], study.rubric_version_id, posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            source = reword_item(study.rubric_version.source, position, **form.wording())
            return _review(request, source, form.cleaned_data["based_on"])
    return render(request, "annotate/panel/rubric_item.html", {"form": form, "item": item.key})


def _warn_of_held_back_practice(request: StudyRequest, study: Study) -> None:
    """No rater is asked to top up a reference, so it would wait unnoticed."""
    if waiting := study.assignments.filter(is_reference=True, state=Assignment.State.TOP_UP).count():
        messages.warning(
            request,
            f"Practice transcripts whose reference answers now have gaps: {waiting}. "
            "Raters do not get them until you fill those in, under Panel > Practice.",
        )


def _review(request: StudyRequest, source: str, based_on: int) -> HttpResponse:
    old, new = request.study.rubric, parse_rubric(source).flat
    kept = unchanged_cells(old, new)
    context = {
        "source": source,
        "based_on": based_on,
        "in_use": is_in_use(request.study),
        "kept": len(kept),
        "asked_again": list(dict.fromkeys(cell.item.key for cell in new.cells if cell.key not in kept)),
        "removed": [key for key in old.items if key not in new.items],
        "questions": questions_html(new, {}),
    }
    return render(request, "annotate/panel/rubric_preview.html", context)


def _sources_to_copy(study: Study, user: User) -> dict[str, str]:
    others = Study.objects.exclude(pk=study.pk)
    if not user.is_superuser:
        others = others.filter(memberships__user=user, memberships__role=Role.ADMIN)
    return {f"Study: {slug}": source for slug, source in others.values_list("slug", "rubric_version__source")}
