"""The release check's page, and its two files. Its state is in the address."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from analytics.releases import files
from analytics.releases.checking import NeedsHoldoutTest, check_release, record_shown
from analytics.releases.findings import add_reasons
from analytics.releases.results import DEFAULT_MARGIN, ReleaseCheck
from analytics.views.activity import log_transcripts_shown
from judges.models import Judge
from simulation.views.menus import left_unchosen
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on
from studies.models import Role, Study
from studies.transcripts.configurations import configurations_by_name

PER_PAGE = 25
FILES = {
    "markdown": (files.markdown, "release-check.md", "text/markdown"),
    "junit": (files.junit, "release-check.xml", "application/xml"),
}


class CheckForm(forms.Form):
    baseline = forms.ChoiceField()
    candidate = forms.ChoiceField()
    judge = forms.ChoiceField()
    margin = forms.FloatField(
        label="Margin, in points", required=False, min_value=0, max_value=100, initial=DEFAULT_MARGIN
    )

    def __init__(self, data: Any, configurations: list[str], judges: list[str]) -> None:
        super().__init__(data)
        for field, names in {
            "baseline": configurations,
            "candidate": configurations,
            "judge": judges,
        }.items():
            self.fields[field].choices = left_unchosen([(name, name) for name in names])  # type: ignore[attr-defined]


@study_view(Role.ADMIN)
def release_check(request: StudyRequest, study: Study) -> HttpResponse:
    """Only a POST makes a holdout test, so that following a link never does."""
    configurations = list(configurations_by_name(study))
    judges = {
        each.name: each for each in study.judges.filter(version__rubric_version=study.rubric_version_id)
    }
    form = CheckForm(request.GET or None, configurations, list(judges))
    context: dict[str, Any] = {"form": form, "is_ready": len(configurations) > 1 and bool(judges)}
    if form.is_valid():
        chosen, is_agreed = form.cleaned_data, request.method == "POST"
        judge, margin = (
            judges[chosen["judge"]],
            DEFAULT_MARGIN if chosen["margin"] is None else chosen["margin"],
        )
        with errors_shown_on(form):
            try:
                check = check_release(
                    study,
                    judge,
                    chosen["baseline"],
                    chosen["candidate"],
                    margin,
                    request.user,
                    may_test_holdout=is_agreed,
                )
            except NeedsHoldoutTest as question:
                return render(request, "releases/check.html", context | {"question": str(question)})
            if is_agreed:
                describe_request(what="the holdout's log, by a release check")
                return redirect(request.get_full_path())
            if request.GET.get("file") in FILES:
                return _download(request, judge, check)
            context |= _shown(request, judge, check)
    return render(request, "releases/check.html", context)


def _shown(request: StudyRequest, judge: Judge, check: ReleaseCheck) -> dict[str, Any]:
    """Failures are shown on request, since an admin who has seen one can no longer rate it blind."""
    if "page" not in request.GET:
        describe_request(what="a release check")
        return {"check": check}
    page = Paginator(check.failures, PER_PAGE).get_page(request.GET["page"])
    add_reasons(judge.version, page)
    record_shown(request.user, page)
    log_transcripts_shown(
        request, "a release check’s critical failures", [each.transcript_id for each in page]
    )
    return {"check": check, "page": page, "version_id": judge.version_id}


def _download(request: StudyRequest, judge: Judge, check: ReleaseCheck) -> HttpResponse:
    write, name, content_type = FILES[request.GET["file"]]
    if protected_text := request.GET.get("protected_text") == "on":
        add_reasons(judge.version, check.failures)
    record_shown(request.user, check.failures)
    describe_request(
        action=Action.EXPORTED, what=f"a release check{', with protected text' * protected_text}"
    )
    return HttpResponse(
        write(check, protected_text),
        content_type=f"{content_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
