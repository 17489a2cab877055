"""A clinician's own page in a study: what is next, what is done, and how they want to be looked after."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy

from annotate.addresses import numbering
from annotate.assigning import give_back, take_back
from annotate.changes import quotation
from annotate.drafts import ERASED
from annotate.models import Assignment, Rater
from annotate.practice import compare_with_reference, practice_mark, reference_for, unfinished_practice
from annotate.questions import answer_title, title_of
from annotate.queue import start_of_today
from annotate.rules import cap_of, has_open_queue, rater_record, rules_of
from annotate.topics import topic_titles
from annotate.views.own_work import own
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.forms import posted
from studies.models import Role, Study
from studies.transcripts.blinding import blind_view
from studies.transcripts.models import Purpose

State = Assignment.State


class PreferencesForm(forms.ModelForm):
    avoided_topics = forms.MultipleChoiceField(
        label=gettext_lazy("Topics that I would rather not read"),
        help_text=gettext_lazy(
            "Transcripts that are known to touch these, or whose words suggest it, go to someone else. "
            "Some may slip through, and you can always skip. Admins are not shown your choices."
        ),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    daily_cap = forms.IntegerField(
        label=gettext_lazy("Most transcripts in a day"), required=False, min_value=1, max_value=1000
    )

    class Meta:
        model = Rater
        fields = ["avoided_topics", "daily_cap"]

    def __init__(self, rater: Rater, data: Any) -> None:
        super().__init__(data, instance=rater)
        self.fields["avoided_topics"].choices = topic_titles(rater.study.rubric).items()  # type: ignore[attr-defined]


@study_view(Role.CLINICIAN)
def home(request: StudyRequest, study: Study) -> HttpResponse:
    rater = rater_record(study, request.user)
    form = PreferencesForm(rater, posted(request))
    if form.is_valid():
        study.raters.update_or_create(user=request.user, defaults=form.cleaned_data)
        take_back(study, request.user, topics=form.cleaned_data["avoided_topics"])
        # Only an unticked topic brings work back, and saving a cap must not undo an admin's reassignment.
        is_wider = set(form.initial["avoided_topics"]) - set(form.cleaned_data["avoided_topics"])
        returned = give_back(study, request.user) if is_wider else 0
        describe_request(what="their own choices as a rater")
        back = gettext("Transcripts back in your queue: %(count)d.") % {"count": returned}
        messages.success(request, gettext("Your choices are saved.") + (f" {back}" if returned else ""))
        return redirect("desk", study.slug)
    work = study.assignments.filter(rater=request.user, is_reference=False)
    submitted = work.filter(state__in=[State.DONE, State.TOP_UP]).order_by("-touched_at")
    rows = submitted.values("pk", "state", "done_at", "transcript__purpose", "transcript__erased_at")
    counted = [row for row in rows if row["transcript__purpose"] == Purpose.BENCHMARK]
    rules, today = rules_of(study), start_of_today()
    must_qualify = rules.qualifying_mark and not rater.qualified_at
    waiting, number = work.filter(state=State.OPEN, transcript__purpose=Purpose.BENCHMARK), numbering(study)
    if has_open_queue(study):
        # It hands out one at a time, so any more would be known for a review's.
        waiting = waiting.filter(position=0)
    context = {
        "form": form,
        "done": len(counted),
        "today": sum(bool(row["done_at"] and row["done_at"] >= today) for row in counted),
        "practised": len(rows) - len(counted),
        "cap": cap_of(rules, rater),
        "waiting": waiting.count(),
        "top_ups": work.filter(state=State.TOP_UP).count(),
        "practice_left": unfinished_practice(study, request.user) if must_qualify else [],
        "submitted": [{**row, "number": number(row["pk"])} for row in rows],
        "uncommitted": set(
            submitted.filter(
                state=State.DONE, ratings__revision=None, ratings__rubric_version=study.rated_version_id
            ).values_list("pk", flat=True)
        ),
    }
    return render(request, "annotate/rater_home.html", context)


@study_view(Role.CLINICIAN)
def feedback(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    assignment = get_object_or_404(own(request, pk), transcript__purpose=Purpose.PRACTICE, state=State.DONE)
    reference = reference_for(study, assignment.transcript_id)
    if reference is None:
        raise Http404
    if assignment.transcript.erased_at:
        messages.info(request, gettext(ERASED))
        return redirect("desk", study.slug)
    describe_request(transcript=assignment.transcript)
    turns, comparisons = blind_view(assignment.transcript), compare_with_reference(study, assignment)
    evidence = {answer.cell: answer.evidence for answer in reference.answers.all()}
    misses = [
        {
            "cell": miss.cell,
            "title": title_of(miss.cell),
            "said": turns[miss.cell.turn - 1].text if miss.cell.turn else "",
            "given": answer_title(miss.cell, miss.given),
            "expected": answer_title(miss.cell, miss.expected),
            "anchor": miss.cell.item.anchors.get(miss.cell.answer_key(miss.expected), ""),
            "evidence": [
                (cited["turn"], quotation(cited, turns)) for cited in evidence.get(miss.cell.key, [])
            ],
        }
        for miss in comparisons
        if not miss.matches
    ]
    context = {
        "turns": turns,
        "misses": misses,
        "questions": len(comparisons),
        "matched": len(comparisons) - len(misses),
        "explanation": reference.note,
        "mark": practice_mark(study, request.user),
        "needed": rules_of(study).qualifying_mark,
    }
    return render(request, "annotate/feedback.html", context)
