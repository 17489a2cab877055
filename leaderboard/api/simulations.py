"""Starting the simulation of one configuration, and following it through to judging."""

from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analytics.stats.estimate import Json
from judges.versions import find_judge
from leaderboard.api.access import authorised
from leaderboard.api.base import checked, operation, respond
from leaderboard.api.parameters import Shape, refuse_unknown_options
from leaderboard.api.releases import RELEASES
from leaderboard.api.responses import ChosenCounts
from leaderboard.models import Token
from leaderboard.partners import find_partner, make_private, owners
from runs.control import MAX_CONCURRENCY
from runs.models import Endpoint
from simulation.candidates import candidate_status, enter_candidate, start_candidate
from simulation.conversations.grid import DEFAULT_LEVEL, MAX_REPEATS, NO_PROMPT, Grid
from simulation.conversations.pending import simulation_locked, targets_of
from simulation.conversations.targets import prompt_variants
from simulation.models import Target
from simulation.views.grid_forms import LEVELS, GridForm
from studies.activity.models import Action
from studies.activity.recording import describe_request, leave_unlogged
from studies.errors import InputError, Refusal
from studies.models import Study
from studies.transcripts.configurations import configurations_by_name

MOST_DOLLARS = 1_000_000


def _name(help_text: str, required: bool = False) -> serializers.CharField:
    return serializers.CharField(
        required=required, allow_blank=not required, max_length=200, help_text=help_text
    )


class SimulationOptions(Shape):
    endpoint = serializers.IntegerField(
        min_value=1,
        max_value=2**31 - 1,
        help_text="The id of an endpoint or a chatbot that an operator has defined.",
    )
    model = _name("As the endpoint names it.", required=True)
    release = _name("Such as a version or a commit. Each release is a configuration of its own.")
    provider = _name("As the leaderboard should show it.")
    prompt = _name("One of the study's prompt variants: `default` by default, and `none` for a chatbot.")
    reasoning = serializers.ChoiceField(LEVELS, default=DEFAULT_LEVEL)
    temperature = serializers.FloatField(required=False, min_value=0, max_value=2)
    max_tokens = serializers.IntegerField(required=False, min_value=1, max_value=1_000_000)
    repeats = serializers.IntegerField(default=1, min_value=1, max_value=MAX_REPEATS)
    judge = serializers.CharField(max_length=100)
    budget = serializers.FloatField(
        min_value=0,
        max_value=MOST_DOLLARS,
        help_text="US dollars for simulating and judging, at which it pauses.",
    )
    concurrency = serializers.IntegerField(required=False, min_value=1, max_value=MAX_CONCURRENCY)
    private_to = _name(
        "A partner's username. Even once listed, the configuration is then in no public snapshot."
    )

    def validate(self, attrs: Any) -> Any:
        # Passing over `base_url`, or a misspelt `private_to`, would do something that was not asked for.
        refuse_unknown_options(self, "; only an operator can give an address")
        return attrs


class SimulationResponse(BaseModel):
    id: int
    configuration: str = Field(description="Its name, for a release check.")
    private: bool
    unlisted: bool = Field(description="Out of the gate and of every snapshot, until an admin lists it.")
    judge: str | None
    state: str = Field(
        description="`running`, `paused`, `cancelled`, `finished` or `not_started`, over both stages."
    )
    stage: str = Field(description="`simulating`, and then `judging`.")
    notice: str | None = Field(description="Why it is not moving, if so, and what to do.")
    conversations: ChosenCounts
    verdicts: ChosenCounts
    budget: float | None
    spent: float


class SimulationList(APIView):
    @operation("start_simulation", RELEASES, SimulationResponse, status=202, request=SimulationOptions)
    def post(self, request: Request, study: str) -> Response:
        """Simulates one configuration, unlisted, and has it judged. Sent again, it takes up only what is left, under
        the same budget. Needs the simulate scope."""
        found, actor = authorised(request, study, Token.Scope.SIMULATE)
        given = checked(SimulationOptions, request.data)
        judge, grid = find_judge(found, given["judge"]), _grid(found, given)
        partner = find_partner(found, given["private_to"]) if given.get("private_to") else None
        with simulation_locked(found):
            target, is_new = enter_candidate(found, grid)
            if partner and is_new:
                make_private(target.configuration, partner)
            elif partner and owners(found).get(target.configuration_id) != partner.pk:
                raise Refusal(
                    f"The study already has {target.configuration.name}, and it is not private to "
                    f"{partner.username}. Give another release, or change that on the Publish page."
                )
            start_candidate(found, target, judge, actor, given.get("concurrency"), given["budget"])
        what = f"the simulation of configuration {target.configuration_id}, through the API"
        describe_request(action=Action.LAUNCHED, what=what, person=partner)
        return respond(_describe(found, target), status=202)


class SimulationDetail(APIView):
    @operation("get_simulation", RELEASES, SimulationResponse)
    def get(self, request: Request, study: str, simulation: int) -> Response:
        """How far a simulation and its judging have got. Follow it for as long as `state` is `running`."""
        found, _ = authorised(request, study, Token.Scope.SIMULATE, Token.Scope.ADMIN)
        if target := targets_of(found).filter(pk=simulation).first():
            leave_unlogged()
            return respond(_describe(found, target))
        raise NotFound("The study has no such simulation.")


def _grid(study: Study, given: Json) -> Grid:
    """Through the page's own form, which offers only what an operator has defined."""
    endpoint = Endpoint.with_chatbots.filter(pk=given["endpoint"]).first()
    if endpoint is None:
        raise InputError(
            f"There is no endpoint or chatbot {given['endpoint']}. A site operator defines them."
        )
    prompt = given.get("prompt") or (NO_PROMPT if endpoint.http else "default")
    form = GridForm(
        given | {"prompts": [prompt], "reasoning": [given["reasoning"]]}, list(prompt_variants(study))
    )
    if not form.is_valid():
        raise InputError(
            " ".join(f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
        )
    return form.as_grid()


def _describe(study: Study, target: Target) -> SimulationResponse:
    status = candidate_status(study, target)
    names = {each.pk: name for name, each in configurations_by_name(study).items()}
    return SimulationResponse(
        id=target.pk,
        configuration=names[target.configuration_id],
        private=target.configuration_id in owners(study),
        unlisted=target.unlisted,
        judge=status.judge.name if status.judge else None,
        state=status.state,
        stage=status.stage,
        notice=status.notice or None,
        conversations=ChosenCounts(**asdict(status.conversations)),
        verdicts=ChosenCounts(**asdict(status.verdicts)),
        budget=status.budget,
        spent=status.spent,
    )
