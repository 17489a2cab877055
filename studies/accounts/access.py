"""Who may open what. Every page of a study goes through `study_view`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import DEFAULT_DB_ALIAS
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django.utils.functional import lazy
from django.utils.translation import gettext, gettext_lazy

from studies.accounts.members import role_title
from studies.accounts.models import User
from studies.activity.recording import describe_request
from studies.archived import refusal_of
from studies.committed_imports import with_import_finished
from studies.models import Membership, Role, Study
from studies.rubrics.models import RubricVersion

View = Callable[..., HttpResponseBase]

# Written out, because building it with the ORM took a quarter of the time of saving an answer.
_STUDY_AND_ROLES = """
    SELECT study.*, rubric.hash AS rubric_hash, membership.role
    FROM studies_study study
    JOIN rubrics_rubricversion rubric ON rubric.id = study.rubric_version_id
    LEFT JOIN studies_membership membership ON membership.study_id = study.id AND membership.user_id = %s
    WHERE study.slug = %s
"""


class SignedInRequest(HttpRequest):
    user: User


class StudyRequest(SignedInRequest):
    study: Study
    roles: set[str]


def roles_in(study: Study, user: User) -> set[str]:
    roles = set(Membership.objects.filter(study=study, user=user).values_list("role", flat=True))
    return roles | {Role.ADMIN} if user.is_superuser else roles


def _study_and_roles(slug: str, user: User) -> tuple[Study, set[str]]:
    rows: list[Any] = list(Study.objects.raw(_STUDY_AND_ROLES, [user.pk, slug]))
    roles = {row.role for row in rows if row.role} | ({Role.ADMIN} if user.is_superuser else set())
    # Outsiders are not told that the study exists.
    if not rows or not roles:
        raise Http404
    study = rows[0]
    # Its other fields are fetched if they are asked for.
    known = {"id": study.rubric_version_id, "hash": study.rubric_hash}
    study.rubric_version = RubricVersion.from_db(DEFAULT_DB_ALIAS, list(known), list(known.values()))
    return study, roles


def _only_for(allowed: tuple[Role, ...]) -> str:
    """Worded as the error page is drawn, which is translated even where the refused page is not."""
    roles = gettext(" or ").join(map(role_title, allowed))
    return gettext("This page is for the study's %(roles)s role.") % {"roles": roles}


def study_view(*allowed: Role) -> Callable[[View], View]:
    """Turns the URL's slug into a study, for people who hold one of these roles in it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: StudyRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            study, roles = _study_and_roles(slug, request.user)
            describe_request(study=study)
            if roles.isdisjoint(allowed):
                raise PermissionDenied(lazy(_only_for, str)(allowed))
            # A rater needs only whole transcripts, and does not wait for the rest.
            if roles.intersection(allowed) != {Role.CLINICIAN}:
                with_import_finished(study)
            request.study, request.roles = study, roles
            response = refusal_of(request, study) or view(request, study, **kwargs)
            # Transcripts must not linger in the cache of a shared computer.
            add_never_cache_headers(response)
            return response

        return guarded

    return decorate


def operator_view(view: View) -> View:
    @wraps(view)
    def guarded(request: SignedInRequest, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied(gettext_lazy("This page is for the site's operators."))
        return view(request, **kwargs)

    return guarded
