"""Publishing a snapshot, and what can be said of it afterwards."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html

from analytics.correction.rankings import CorrectedRankings
from analytics.scoring import Rankings
from leaderboard.drafts import draft_address
from leaderboard.outlines import outlined
from leaderboard.partners import owners
from leaderboard.publish import publish, rankings_for
from leaderboard.shortfall import Shortfall, shortfall_of
from leaderboard.snapshots import every_snapshot
from leaderboard.statements import add_note, declaration_of, declare, withdraw
from leaderboard.views.manage.forms import DeclarationForm, NoticeForm, PublishForm, WithdrawalForm
from studies.accounts.access import StudyRequest, study_view
from studies.accounts.models import User
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.computed.cache import afresh
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study
from studies.submissions.confirming import confirmation


@study_view(Role.ADMIN)
def publishing(request: StudyRequest, study: Study) -> HttpResponse:
    # A draft's link back names the scorer and the partner. The reason is too long for an address.
    kept, chosen = f"provisional_reason:{study.pk}", request.GET.dict()
    form = PublishForm(study, posted(request), chosen and chosen | {"reason": request.session.get(kept, "")})
    if form.is_valid():
        judge, partner = form.judges.get(form.cleaned_data["scorer"]), form.cleaned_data.get("partner")
        reason = request.session[kept] = form.cleaned_data["reason"]
        if "preview" in request.POST:
            describe_request(action=Action.VIEWED, what="a draft leaderboard", person=partner)
            return redirect(draft_address(study, judge, partner, **form.correction))
        with errors_shown_on(form), afresh():
            rankings = rankings_for(study, judge, partner, **form.correction)
            losses = _losses(shortfall_of(study, judge, partner, rankings.rows))
            question = "Publish with ranks missing?" if losses else "Publish the same scores again?"
            losses += _published_already(study, rankings, partner, reason)
            if asking := confirmation(request, question, losses, "Publish it as it is"):
                return asking
            snapshot = publish(study, judge, reason or None, request.user, partner, rankings=rankings)
            del request.session[kept]
            describe_request(action=Action.PUBLISHED, what=f"snapshot {snapshot.pk}", person=partner)
            audience = f", for {partner.username} alone" if partner else ""
            messages.success(request, f"Snapshot {snapshot.pk} is published as {snapshot.status}{audience}.")
            return redirect("publish", study.slug)
    context = {
        "form": form,
        "snapshots": outlined(
            every_snapshot().filter(study=study).select_related("partner").defer("content")
        ),
        "declared": all(declaration_of(study).values()),
        "private": len(owners(study)),
        "tokens": study.tokens.filter(revoked_at=None).count(),
    }
    return render(request, "leaderboard/manage/publish.html", context)


def _published_already(study: Study, rankings: Rankings, partner: User | None, reason: str) -> list[str]:
    """Back, or a second tab, gives a fresh form that asks for what has just been done."""
    latest = every_snapshot().filter(study=study, partner=partner, withdrawal=None).first()
    if latest is None or (latest.results.provisional_reason or "") != reason:
        return []
    same_kind = isinstance(rankings, CorrectedRankings) == bool(latest.results.correction)
    if not (same_kind and rankings.inputs.items() <= latest.results.inputs.items()):
        return []
    return [f"Snapshot {latest.pk} has these scores already. Another can be withdrawn, but never deleted."]


def _losses(shortfall: Shortfall | None) -> list[str]:
    if not shortfall:
        return []
    remedy = [shortfall.remedy] if shortfall.remedy else []
    links = [format_html('<a href="{1}">{0}</a>, and publish afterwards.', *link) for link in remedy]
    return [*shortfall.warnings, *links]


@study_view(Role.ADMIN)
def declaration(request: StudyRequest, study: Study) -> HttpResponse:
    form = DeclarationForm(posted(request), initial=declaration_of(study))
    if form.is_valid():
        declare(study, **form.cleaned_data)
        describe_request(what="the declaration of funding and conflicts")
        messages.success(request, "The declaration is saved, and will go out with the next snapshot.")
        return redirect("publish", study.slug)
    return render(request, "leaderboard/manage/declaration.html", {"form": form})


@study_view(Role.ADMIN)
def amend(request: StudyRequest, study: Study, snapshot_id: int) -> HttpResponse:
    snapshot = get_object_or_404(every_snapshot(), study=study, pk=snapshot_id)
    notice = NoticeForm(request.POST if "text" in request.POST else None)
    withdrawal = WithdrawalForm(request.POST if "reason" in request.POST else None)
    if withdrawal.is_valid():
        with errors_shown_on(request):
            withdraw(snapshot, withdrawal.cleaned_data["reason"], request.user)
            describe_request(what=f"snapshot {snapshot.pk}, by withdrawing it")
            messages.success(request, f"Snapshot {snapshot.pk} is withdrawn.")
        return redirect("publish", study.slug)
    if notice.is_valid():
        with errors_shown_on(request):
            add_note(snapshot, notice.cleaned_data["text"], request.user)
            describe_request(what=f"snapshot {snapshot.pk}, by adding a notice")
            messages.success(request, f"Snapshot {snapshot.pk} now carries the notice.")
        return redirect("publish", study.slug)
    context = {"snapshot": snapshot, "notice_form": notice, "withdrawal_form": withdrawal}
    return render(request, "leaderboard/manage/amend.html", context)
