"""Listing and unlisting: a configuration, an import, or any selection of the explorer's."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from analytics.explorer.matching import selected_transcripts
from analytics.explorer.selection import Selection
from leaderboard.listing.changing import change_listing, effects_of
from leaderboard.listing.holdings import holdings_of
from leaderboard.statements import MAX_LENGTH
from studies.accounts.access import StudyRequest, study_view
from studies.activity.recording import describe_request
from studies.errors import InputError
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study
from studies.submissions.confirming import confirmation


class ListingForm(forms.Form):
    reason = forms.CharField(
        required=False,
        max_length=MAX_LENGTH,
        help_text="For the public. It is needed to unlist, and to list rated holdout transcripts or part of a "
        "configuration.",
    )


@study_view(Role.ADMIN)
def listing(request: StudyRequest, study: Study) -> HttpResponse:
    if not request.GET:
        configurations, imports = holdings_of(study)
        tables = [("Configuration", configurations), ("Import", imports)]
        return render(request, "leaderboard/manage/listing.html", {"tables": tables, "any": configurations})
    try:
        selection = Selection.from_query(request.GET)
        chosen = selected_transcripts(study, selection, request.user)
    except InputError as problem:
        return render(request, "explorer/nothing.html", {"problem": problem}, status=400)
    form = ListingForm(posted(request))
    if form.is_valid() and request.POST.get("change") in ("list", "unlist"):
        with errors_shown_on(form):
            unlisted, reason = request.POST["change"] == "unlist", form.cleaned_data["reason"]
            effects = effects_of(study, chosen, unlisted=unlisted)
            effects.check_reason(reason)
            action = f"{effects.verb} {effects.what}"
            if asking := confirmation(request, f"{action}?", effects.sentences(), action):
                return asking
            done = change_listing(study, chosen, unlisted=unlisted, reason=reason, actor=request.user)
            describe_request(what=f"the transcripts, by {done.verb.lower()}ing {done.count:,}")
            messages.success(request, f"{done.verb}ed {done.what}.")
            return redirect("listing", study.slug)
    context = chosen.aggregate(
        listed=Count("pk", filter=Q(unlisted=False)), not_listed=Count("pk", filter=Q(unlisted=True))
    )
    context |= {"form": form, "selection": selection}
    return render(request, "leaderboard/manage/listing_change.html", context)
