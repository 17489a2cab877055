from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from studies.rubrics.unsupported import TurnsUnsupported


class TurnsUnsupportedMiddleware(MiddlewareMixin):
    """Says why a page cannot be shown, in place of a server error."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TurnsUnsupported):
            return None
        return render(request, "turns_unsupported.html", {"reason": str(error)}, status=409)
