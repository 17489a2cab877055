"""The panel's progress, one rater's record, and the rules."""

from math import ceil

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from annotate.adjudication import disputes_for
from annotate.assigning import TakenBack, give_back, take_back
from annotate.models import PanelRules, Rater
from annotate.practice import practice_mark
from annotate.progress import panel_progress
from annotate.rules import exclude, include, rater_record, rules_of, set_closed, working_raters
from studies.accounts.access import StudyRequest, study_view
from studies.accounts.models import User
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study

_LOGGED_AS = {
    "record": "the record of qualifications and training",
    "qualify": "the qualifying mark, waiving it",
    "take_back": "the waiting work, reassigning it",
    "exclude": "the ratings that count, excluding them",
    "include": "the ratings that count, including them again",
}


class RecordForm(forms.ModelForm):
    class Meta:
        model = Rater
        fields = ["qualifications", "training"]
        widgets = {name: forms.Textarea(attrs={"rows": 3}) for name in fields}
        help_texts = {
            "qualifications": "Profession, registration and years of practice, for the study’s report.",
            "training": "What they were taught about this rubric, and when.",
        }


class RulesForm(forms.ModelForm):
    daily_cap = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=1000,
        help_text="The most transcripts that anyone may rate in a day.",
    )
    qualifying_mark = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=100,
        help_text="The percentage of reference answers to match in practice, before rating the study itself.",
    )
    idle_days = forms.IntegerField(
        label="Days before work counts as abandoned",
        required=False,
        min_value=1,
        max_value=1000,
        help_text="After this long without an answer, a rater’s waiting transcripts go to others.",
    )

    class Meta:
        model = PanelRules
        fields = ["daily_cap", "qualifying_mark", "idle_days", "raters_may_adjudicate"]
        labels = {
            "raters_may_adjudicate": "Let people adjudicate transcripts that they rated (the report says so)"
        }


@study_view(Role.ADMIN)
def progress(request: StudyRequest, study: Study) -> HttpResponse:
    rows = panel_progress(study)
    busy = [row for row in rows if row.waiting]
    working = (
        {rater.user_id for rater in working_raters(study)} if any(row.top_ups for row in rows) else set()
    )
    disputes = [each for each in disputes_for(study, ready_only=False).values() if each.is_open]
    context = {
        "rows": rows,
        "rules": rules_of(study),
        "done": sum(row.done for row in rows),
        "waiting": sum(row.waiting for row in rows),
        "top_ups": sum(row.top_ups for row in rows if row.rater.user_id in working),
        "hours_left": None
        if any(row.hours_left is None for row in busy)
        else sum(row.hours_left or 0 for row in busy),
        # The panel is done when its slowest member is, which is unknown while any has not been rating.
        "days_left": None
        if any(row.days_left is None for row in busy)
        else max((ceil(round(row.days_left or 0, 6)) for row in busy), default=0),
        "open_disputes": sum(dispute.is_ready for dispute in disputes),
        "unfinished_disputes": sum(not dispute.is_ready for dispute in disputes),
    }
    return render(request, "annotate/panel/progress.html", context)


@study_view(Role.ADMIN)
def rater(request: StudyRequest, study: Study, user_id: int) -> HttpResponse:
    known = Q(pk__in=study.memberships.values("user")) | Q(pk__in=study.assignments.values("rater"))
    user = get_object_or_404(User.objects.filter(known), pk=user_id)
    record, action = rater_record(study, user), request.POST.get("action")
    describe_request(person=user)
    form = RecordForm(request.POST if action == "record" else None, instance=record)
    if action in _LOGGED_AS and (action != "record" or form.is_valid()):
        describe_request(what=_LOGGED_AS[action])
        with errors_shown_on(request):
            messages.success(request, _act(study, user, action, form, request.POST.get("reason", "")))
        return redirect("rater", study.slug, user.pk)
    context = {"rater": record, "form": form, "mark": practice_mark(study, user), "rules": rules_of(study)}
    return render(request, "annotate/panel/rater.html", context)


def _act(study: Study, user: User, action: str, form: RecordForm, reason: str) -> str:
    if action == "take_back":
        return _what_became_of(take_back(study, user))
    if action == "exclude":
        exclude(study, user, reason)
        return f"The ratings of {user.username} no longer count. {_what_became_of(take_back(study, user))}"
    if action == "include":
        include(study, user)
        return (
            f"The ratings of {user.username} count again. Unfinished transcripts given back to them: "
            f"{give_back(study, user)}. Any that another rater has taken stay with that rater."
        )
    changes = {"qualified_at": timezone.now()} if action == "qualify" else getattr(form, "cleaned_data", {})
    study.raters.update_or_create(user=user, defaults=changes)
    return "Saved."


def _what_became_of(taken: TakenBack) -> str:
    outcomes = [
        (taken.passed_on, "Transcripts passed on to other raters: {}."),
        (taken.to_open_queue, "Transcripts put back in the open queue: {}."),
        (
            taken.unfilled,
            "Transcripts that nobody else can take: {}. These wait for a new clinician, or for this rater to return.",
        ),
    ]
    return (
        " ".join(text.format(count) for count, text in outcomes if count)
        or "They had no unfinished transcripts."
    )


@study_view(Role.ADMIN)
def rules(request: StudyRequest, study: Study) -> HttpResponse:
    if "closed" in request.POST:
        closed = request.POST["closed"] == "yes"
        set_closed(study, closed)
        describe_request(what=f"rating to {'closed' if closed else 'open'}")
        return redirect("panel-rules", study.slug)
    form = RulesForm(posted(request), instance=rules_of(study))
    if form.is_valid():
        form.save()
        describe_request(what="the panel’s rules")
        messages.success(request, "The rules are saved.")
        return redirect("panel-rules", study.slug)
    return render(request, "annotate/panel/rules.html", {"form": form})
