"""A release check, for a CI job."""

from typing import Any

from pydantic import Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analytics.releases import files
from analytics.releases.checking import check_release, record_shown
from analytics.releases.results import DEFAULT_MARGIN, ReleaseCheck
from judges.versions import find_judge
from leaderboard.api.access import authorised
from leaderboard.api.base import checked, operation, respond
from leaderboard.api.parameters import Shape, refuse_unknown_options
from leaderboard.models import Token
from studies.activity.models import Action
from studies.activity.recording import describe_request

RELEASES = "Releases"


class ReleaseCheckOptions(Shape):
    judge = serializers.CharField(max_length=100)
    baseline = serializers.CharField(
        max_length=1100, help_text="A configuration, or a model that has only one."
    )
    candidate = serializers.CharField(max_length=1100, help_text="Likewise.")
    margin = serializers.FloatField(
        min_value=0, max_value=100, default=DEFAULT_MARGIN, help_text="The fall, in points, that is accepted."
    )
    protected_text = serializers.BooleanField(
        default=False, help_text=f"Adds the judge's reasons and quotations. Needs {Token.READ_PROTECTED}."
    )

    def validate(self, attrs: Any) -> Any:
        # With a misspelt `margin`, a release would pass by a looser one than was asked for.
        refuse_unknown_options(self)
        return attrs


class ReleaseCheckResponse(ReleaseCheck):
    markdown: str = Field(description="The check as a Markdown file.")
    junit: str = Field(description="The check as a JUnit XML file.")


class ReleaseCheckView(APIView):
    @operation("check_release", RELEASES, ReleaseCheckResponse, request=ReleaseCheckOptions)
    def post(self, request: Request, study: str) -> Response:
        """Compares a candidate with its baseline. It publishes nothing, and may log one holdout test."""
        found, actor = authorised(request, study, Token.Scope.ADMIN, Token.Scope.SIMULATE)
        given = checked(ReleaseCheckOptions, request.data)
        if protected_text := given["protected_text"]:
            authorised(request, study, Token.READ_PROTECTED)
        judge, names = find_judge(found, given["judge"]), (given["baseline"], given["candidate"])
        check = check_release(found, judge, *names, given["margin"], actor, with_reasons=protected_text)
        record_shown(actor, check.failures)
        describe_request(
            action=Action.EXPORTED if protected_text else Action.VIEWED,
            what=f"a release check{', with protected text' * protected_text}, through the API",
        )
        markdown, junit = (write(check, protected_text) for write in (files.markdown, files.junit))
        return respond(ReleaseCheckResponse(**dict(check), markdown=markdown, junit=junit))
