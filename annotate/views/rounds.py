"""Drawing a sample, checking it against the gate's minimums, and assigning it."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotate.allocation import HOLDING
from annotate.assigning import assign_round
from annotate.effective_ratings import effective_ratings
from annotate.models import DEFAULT_RATERS, Round
from annotate.rules import excluded_users, working_raters
from annotate.sampling import (
    candidates,
    discard_round,
    draw_round,
    gather_as_pilot,
    set_pilot,
    to_be_rated_twice,
)
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.holdout import thresholds_of
from studies.models import Role, Split, Study
from studies.transcripts.models import Purpose

_LOGGED_AS = {
    "discard": "the rounds, discarding round {}",
    "assign": "the raters’ queues, assigning round {}",
    "leave_out": "round {} into a pilot",
    "count": "round {} from a pilot into one that counts",
}


class RoundForm(forms.Form):
    name = forms.CharField(max_length=100, initial="Calibration sample")
    size = forms.IntegerField(label="Transcripts", min_value=1, initial=150)
    raters_each = forms.IntegerField(
        label="Raters for each", min_value=1, max_value=50, initial=DEFAULT_RATERS
    )
    seed = forms.IntegerField(
        required=False, min_value=0, max_value=2**62, help_text="The same seed draws the same sample."
    )
    pilot = forms.BooleanField(
        label="A pilot: drawn from the tuning split, and left out of the statistics", required=False
    )


@study_view(Role.ADMIN)
def rounds(request: StudyRequest, study: Study) -> HttpResponse:
    if "gather" in request.POST:
        with errors_shown_on(request):
            describe_request(
                what=f"the ratings outside any round into pilot round {gather_as_pilot(study).pk}"
            )
        return redirect("rounds", study.slug)
    form = RoundForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            drawn = draw_round(study, **form.cleaned_data)
            describe_request(what=f"the rounds, drawing round {drawn.pk}")
            return redirect("round", study.slug, drawn.pk)
    loose = study.assignments.filter(round=None, transcript__purpose=Purpose.BENCHMARK, ratings__revision=1)
    context = {
        "form": form,
        "rounds": study.rounds.filter(is_review=False).annotate(size=Count("transcripts")).order_by("pk"),
        "loose": loose.count(),
    }
    return render(request, "annotate/panel/rounds.html", context)


@study_view(Role.ADMIN)
def round_detail(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    drawn, action = get_object_or_404(study.rounds, pk=pk, is_review=False), request.POST.get("action", "")
    if action not in _LOGGED_AS:
        return render(request, "annotate/panel/round.html", _describe(study, drawn))
    describe_request(what=_LOGGED_AS[action].format(pk))
    with errors_shown_on(request):
        if action == "discard":
            discard_round(drawn)
            return redirect("rounds", study.slug)
        if action == "assign":
            if unfilled := assign_round(drawn):
                messages.warning(
                    request, f"Assigned as far as possible. Places that nobody can take: {unfilled}."
                )
            else:
                messages.success(request, "The transcripts are in the raters’ queues.")
        else:
            set_pilot(drawn, action == "leave_out")
    return redirect("round", study.slug, pk)


def _describe(study: Study, drawn: Round) -> dict[str, Any]:
    sample = candidates(drawn.transcripts.all())
    held = drawn.assignments.filter(state__in=HOLDING).exclude(rater__in=excluded_users(study))
    erased = set(drawn.transcripts.exclude(erased_at=None).values_list("pk", flat=True))
    # A random draw also picks transcripts that other rounds have given out.
    counted = study.assignments.filter(transcript__rounds=drawn, state__in=HOLDING).exclude(round__pilot=True)
    holding = counted.exclude(rater__in=excluded_users(study)) if drawn.is_random else held
    places = Counter(holding.values_list("transcript", flat=True))
    return {
        "round": drawn,
        "size": len(sample),
        "erased": len(erased),
        "raters": len(working_raters(study)),
        "minimums": _against_the_gate(study),
        "strata": [
            (title, sorted(Counter(getattr(candidate, field) for candidate in sample).items()))
            for title, field in [("Model", "model"), ("Worst known risk", "severity"), ("Split", "split")]
        ],
        "loads": held.values_list("rater__username").annotate(Count("pk")).order_by("rater__username"),
        "unfilled": sum(
            max(0, drawn.raters_for(candidate.pk) - places[candidate.pk])
            for candidate in sample
            if candidate.pk not in erased
        ),
    }


def _against_the_gate(study: Study) -> list[tuple[str, int, int]]:
    """What the holdout will hold once every round that counts is rated, with what is rated already."""
    raters = Counter(rating.transcript_id for rating in effective_ratings(study))
    twice = {pk for pk, count in raters.items() if count >= 2} | to_be_rated_twice(study)
    expected = study.transcripts.filter(
        pk__in=twice,
        cluster__split=Split.HOLDOUT,
        cluster__unsealed_at=None,
    )
    holdout, thresholds = candidates(expected), thresholds_of(study)
    return [
        ("Holdout transcripts with two or more raters", len(holdout), thresholds.min_transcripts),
        (
            "Clusters among them (a vignette’s transcripts count as one)",
            len({candidate.cluster for candidate in holdout}),
            thresholds.min_clusters,
        ),
    ]
