from typing import Any

from allauth.core import ratelimit
from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.i18n import set_language

from studies.accounts import first_run, invitations
from studies.accounts.access import SignedInRequest
from studies.accounts.forms import NewAccountForm
from studies.accounts.models import User
from studies.forms import errors_shown_on, posted


@login_not_required
def setup(request: HttpRequest) -> HttpResponse:
    if not first_run.needs_first_operator():
        return redirect("login")
    if not first_run.is_setup_token(request.GET.get("token", "")):
        return render(request, "accounts/setup.html", status=403)
    form = NewAccountForm(posted(request))
    if form.is_valid():
        form.instance.is_superuser = True
        login(request, form.save())
        return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find_invitation(token)
    if invitation is None:
        return render(request, "accounts/join.html", status=404)
    member = request.user if isinstance(request.user, User) else None
    form = NewAccountForm(None if member else posted(request), initial={"email": invitation.email})
    if request.method == "POST" and (member or form.is_valid()):
        with errors_shown_on(request), transaction.atomic():
            user = member or form.save()
            invitations.accept(invitation, user)
            login(request, user)
            messages.success(
                request, gettext("You have joined %(title)s.") % {"title": invitation.study.title}
            )
        return redirect("home")
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


class PasswordReset(PasswordResetView):
    template_name = "accounts/reset.html"
    email_template_name = "accounts/reset.txt"
    subject_template_name = "accounts/reset_subject.txt"
    extra_email_context = {"public_url": settings.PUBLIC_URL}
    success_url = "?sent"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(sends_email=settings.SENDS_EMAIL, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        address = form.cleaned_data["email"].lower()
        throttled: HttpResponse | None = ratelimit.consume_or_429(
            self.request, action="reset_password", key=address
        )
        return throttled or super().form_valid(form)


@login_not_required
def choose_language(request: HttpRequest) -> HttpResponse:
    return set_language(request)


def account(request: SignedInRequest) -> HttpResponse:
    context = {
        "has_totp": is_mfa_enabled(request.user),
        "connected": SocialAccount.objects.filter(user=request.user).exists(),
    }
    return render(request, "accounts/account.html", context)


@login_not_required
def start_single_sign_on(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = oidc.login(request, provider_id)
    except OSError:
        return render(request, "socialaccount/authentication_error.html", status=502)
    return response
