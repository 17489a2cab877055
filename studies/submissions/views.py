from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import csrf
from django.views.decorators.cache import never_cache

from studies.submissions.resending import TOKEN_FIELD, kept_form, unsent_form


@never_cache
def resend(request: HttpRequest, key: str) -> HttpResponse:
    form = kept_form(key)
    return render(request, "submissions/resend.html", {"form": form}, status=200 if form else 404)


@never_cache
def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in on another tab changes the token, which must not cost this tab what was typed into it."""
    is_ours = request.headers.get("Origin") == f"{request.scheme}://{request.get_host()}"
    if is_ours and TOKEN_FIELD in request.POST and request.user.is_authenticated:
        return render(request, "submissions/resend.html", {"form": unsent_form(request)}, status=403)
    return csrf.csrf_failure(request, reason)
