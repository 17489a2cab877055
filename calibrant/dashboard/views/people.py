"""Who is in a study, and invitations to it."""

from collections import defaultdict

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from studies.accounts.access import StudyRequest, study_view
from studies.accounts.invitations import VALID_FOR, invite, open_invitations
from studies.accounts.links import absolute_url
from studies.accounts.mail import mail_invitation
from studies.accounts.members import set_roles
from studies.accounts.models import User
from studies.accounts.recovery import password_path
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study


class InviteForm(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=Role.choices, initial=[Role.CLINICIAN], widget=forms.CheckboxSelectMultiple
    )
    email = forms.EmailField(label="E-mail it to", required=False, help_text="You get the link either way.")


@study_view(Role.ADMIN)
def people(request: StudyRequest, study: Study) -> HttpResponse:
    form, link = InviteForm(posted(request)), None
    if form.is_valid():
        roles, address = form.cleaned_data["roles"], form.cleaned_data["email"]
        link = absolute_url(request, reverse("join", args=[invite(study, roles, address)]))
        if address:
            with errors_shown_on(request):
                mail_invitation(study, roles, address, link)
                messages.success(request, f"The invitation was sent to {address}.")
        # Last, because the invitation is made even if its e-mail is refused.
        describe_request(action=Action.CHANGED, what=f"an invitation as {', '.join(roles)}")
        form = InviteForm()
    return _page(request, form, link, f"It works once, for {VALID_FOR.days} days")


@require_POST
@study_view(Role.ADMIN)
def password_link(request: StudyRequest, study: Study, user_id: int) -> HttpResponse:
    member = get_object_or_404(User.objects.filter(pk__in=study.memberships.values("user")), pk=user_id)
    describe_request(action=Action.CHANGED, what="a password link", person=member)
    with errors_shown_on(request):
        link = absolute_url(request, password_path(member, request.user))
        return _page(
            request, InviteForm(), link, f"It sets the password of {member.username}, within three days"
        )
    return redirect("people", study.slug)


def _page(request: StudyRequest, form: InviteForm, link: str | None, link_terms: str) -> HttpResponse:
    study = request.study
    members: dict[User, list[str]] = defaultdict(list)
    members[request.user] = []
    for membership in study.memberships.select_related("user").order_by("user__username"):
        members[membership.user].append(membership.role)
    context = {
        "form": form,
        "link": link,
        "link_terms": link_terms,
        "members": list(members.items()),
        "roles": Role.choices,
        "invitations": open_invitations().filter(study=study).order_by("pk"),
    }
    return render(request, "dashboard/people.html", context)


@require_POST
@study_view(Role.ADMIN)
def change_roles(request: StudyRequest, study: Study, user_id: int) -> HttpResponse:
    members = User.objects.filter(pk__in=[request.user.pk, *study.memberships.values_list("user", flat=True)])
    member = get_object_or_404(members, pk=user_id)
    roles = [role for role in Role.values if role in request.POST.getlist("roles")]
    describe_request(what=f"roles to {', '.join(roles) or 'none'}", person=member)
    with errors_shown_on(request):
        set_roles(study, member, roles, request.user)
        messages.success(request, f"Roles of {member.username}: {', '.join(roles) or 'none'}.")
    return redirect("people", study.slug)


@require_POST
@study_view(Role.ADMIN)
def withdraw(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    open_invitations().filter(study=study, pk=pk).delete()
    describe_request(what="an invitation, by withdrawing it")
    return redirect("people", study.slug)
