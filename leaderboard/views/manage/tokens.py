"""Issuing and revoking tokens, on the admin's page and on a partner's."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from leaderboard.models import Token
from leaderboard.tokens import issue_token, revoke_token
from leaderboard.views.manage.forms import TokenForm
from studies.accounts.access import StudyRequest, study_view
from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.forms import errors_shown_on, posted
from studies.models import Role, Study


class AdminTokenForm(TokenForm):
    scope = forms.ChoiceField(
        choices=[
            (Token.Scope.ADMIN, "admin: import transcripts, run a judge, read a draft and check a release"),
            (Token.Scope.SIMULATE, "simulate: start a simulation under a budget and check a release"),
        ],
        initial=Token.Scope.ADMIN,
        widget=forms.RadioSelect,
    )
    reads_protected = forms.BooleanField(
        label=f"Add {Token.READ_PROTECTED}",
        required=False,
        help_text="It can then ask for protected text: conversations, quotations, reasons and vignettes.",
    )

    def __init__(self, data: Any = None) -> None:
        # Scripts written for a form that had only a name still get an admin token.
        super().__init__(data and {"scope": Token.Scope.ADMIN} | data.dict())


@study_view(Role.ADMIN)
def admin_tokens(request: StudyRequest, study: Study) -> HttpResponse:
    return page_with_tokens(
        request, "leaderboard/manage/tokens.html", study.tokens.all(), Token.Scope.ADMIN, {}
    )


def page_with_tokens(
    request: StudyRequest, template: str, tokens: QuerySet[Token], scope: str, context: dict[str, Any]
) -> HttpResponse:
    if (number := request.POST.get("revoke", "")).isdecimal():
        with errors_shown_on(request):
            token = revoke_token(tokens, int(number[:18]))
            describe_request(what=f"API token {token.pk}, by revoking it", person=token.user)
            messages.success(request, f"The token {token.name} is revoked.")
        return redirect(request.path)
    blank = AdminTokenForm if scope == Token.Scope.ADMIN else TokenForm
    form, secret = blank(posted(request)), None
    if form.is_valid():
        # Shown in this response and not after a redirect, which would pass it through a cookie.
        with errors_shown_on(form):
            chosen: dict[str, Any] = {"scope": scope, **form.cleaned_data}
            token, secret = issue_token(request.study, request.user, **chosen)
            form = blank()
            describe_request(
                action=Action.CHANGED,
                what=f"the API tokens, by making {' '.join(token.scopes)} token {token.pk}",
            )
    listed = tokens.select_related("user").order_by("-pk")
    return render(request, template, context | {"form": form, "secret": secret, "tokens": listed})
