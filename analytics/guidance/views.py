"""Tuning's pages. They show no transcript, note or verdict, so an admin who also rates stays blind."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analytics.guidance import proposals
from analytics.guidance.checks import MOST_CHARACTERS
from analytics.guidance.launching import total_budget
from analytics.guidance.models import Proposal
from analytics.guidance.planning import estimate_trying, plan_tuning
from analytics.guidance.stages import advance, can_advance, trials_so_far
from analytics.views.pages import judge_as_shown
from runs.models import Endpoint
from runs.views.runs import RunLimitsForm
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study
from studies.submissions.confirming import confirmation


class TuneForm(RunLimitsForm):
    endpoint = forms.ModelChoiceField(
        Endpoint.objects.order_by("pk"), empty_label=None, label="The proposer’s endpoint"
    )
    model = forms.CharField(
        max_length=200,
        label="The proposer’s model",
        help_text="It makes few calls, so a strong one costs little.",
    )
    send_notes = forms.BooleanField(
        required=False,
        label="Send the clinicians’ notes and the adjudicators’ reasons to that endpoint",
        help_text="Raters’ names are taken out, and the audit log records it. Otherwise only their answers go.",
    )
    review = forms.BooleanField(required=False, label="Let me read and edit the guidance before it is tried")
    field_order = ["endpoint", "model", "send_notes", "review", "budget"]


class EditForm(RunLimitsForm):
    def __init__(self, data: Any, proposal: Proposal) -> None:
        super().__init__(data, initial={"budget": proposal.budget})
        del self.fields["concurrency"]
        budget = self.fields.pop("budget")
        budget.help_text = "For the whole proposal, with what it has spent."
        tried = proposal.last_tried
        texts = [each.text for each in proposal.waiting] or [tried.text if tried else ""]
        for number, text in enumerate(texts, 1):
            self.fields[f"guidance_{number}"] = forms.CharField(
                label=f"Candidate {number}" if len(texts) > 1 else "Guidance",
                initial=text,
                required=len(texts) == 1,
                widget=forms.Textarea({"rows": 7, "maxlength": MOST_CHARACTERS}),
            )
        self.fields["budget"] = budget

    @property
    def texts(self) -> list[str]:
        return [text for name, text in self.cleaned_data.items() if name.startswith("guidance_")]


@study_view(Role.ADMIN)
def tune(request: StudyRequest, study: Study, judge_id: int) -> HttpResponse:
    """Shows the estimate, and starts when it is posted."""
    judge = get_object_or_404(study.judges, pk=judge_id)
    initial = {"endpoint": judge.version.endpoint, "model": judge.version.model, "review": True}
    form = TuneForm(posted(request), initial=initial)
    if form.is_valid() and "estimate" not in request.POST:
        with errors_shown_on(form):
            started = proposals.start_tuning(
                judge_as_shown(request, study, judge_id), request.user, **form.cleaned_data
            )
            consent = "with" if started.send_notes else "without"
            describe_request(
                action=Action.LAUNCHED, what=f"proposal {started.pk}, {consent} clinicians’ notes"
            )
            return redirect("proposal", study.slug, started.pk)
    elif form.is_bound:
        describe_request(action=Action.VIEWED, what="an estimate of tuning")
    context = {
        "judge": judge,
        "form": form,
        "open": proposals.open_proposal(judge),
        "proposals": judge.proposals.select_related("version").order_by("-pk"),
    }
    chosen = form.cleaned_data if form.is_bound else {}
    try:
        context["plan"] = plan_tuning(judge, chosen.get("endpoint"), chosen.get("model", ""))
    except InputError as error:
        context["problem"] = error
    return render(request, "guidance/tune.html", context)


@study_view(Role.ADMIN)
def proposal_page(request: StudyRequest, study: Study, proposal_id: int) -> HttpResponse:
    """Posting it tries the guidance as edited."""
    proposal = get_object_or_404(study.proposals, pk=proposal_id)
    if can_advance(proposal):
        advance(proposal)
    form = EditForm(posted(request), proposal)
    typed = {name: request.POST[name] for name in request.POST if name.startswith("guidance_")}
    is_stale = not typed.keys() <= form.fields.keys()
    if is_stale:
        form = EditForm(None, proposal)
    elif form.is_valid():
        with errors_shown_on(form):
            proposals.try_guidance(proposal, form.texts, budget=form.cleaned_data["budget"])
            describe_request(action=Action.LAUNCHED, what=f"a trial of guidance in proposal {proposal.pk}")
            return redirect("proposal", study.slug, proposal.pk)
        proposal.refresh_from_db()
    runs = list(proposal.runs.order_by("pk"))
    context = {
        "proposal": proposal,
        "form": form,
        "tried": proposal.candidates.filter(result__isnull=False).order_by("-trial_number"),
        "next_trial": trials_so_far(proposal) + 1,
        "runs": runs,
        "is_priced": not any(run.calls_unpriced for run in runs),
        "budget": total_budget(proposal),
        "sample_warning": proposals.sample_warning(proposal),
        "is_open": proposal.stage in proposals.OPEN,
    }
    try:
        proposals.require_editable(proposal)
        context["estimate"] = estimate_trying(proposal)
    except InputError as error:
        if proposal.stage in proposals.EDITABLE and proposal.items:
            context["outdated"] = error
    if is_stale or "estimate" not in context:
        context["unsent"] = list(filter(None, typed.values()))
    return render(request, "guidance/proposal.html", context)


@require_POST
@study_view(Role.ADMIN)
def accept(request: StudyRequest, study: Study, proposal_id: int) -> HttpResponse:
    proposal = get_object_or_404(study.proposals, pk=proposal_id)
    with errors_shown_on(request):
        judge = proposals.accept(proposal, request.POST.get("version", ""))
        describe_request(what=f"judge {judge.pk}, by accepting version {judge.version.hash[:12]}")
        messages.success(request, f"{judge.name} is at the tuned version, {judge.version.hash[:12]}.")
    return redirect("proposal", study.slug, proposal.pk)


@require_POST
@study_view(Role.ADMIN)
def discard(request: StudyRequest, study: Study, proposal_id: int) -> HttpResponse:
    proposal = get_object_or_404(study.proposals, pk=proposal_id)
    losses = ["Its guidance can no longer be tried or accepted. Another proposal pays for its own calls."]
    if asking := confirmation(request, f"Discard proposal {proposal.pk}?", losses, "Discard it"):
        return asking
    with errors_shown_on(request):
        proposals.discard(proposal)
        describe_request(what=f"proposal {proposal.pk}, by discarding it")
    return redirect("tune", study.slug, proposal.judge_id)
