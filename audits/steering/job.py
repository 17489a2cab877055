"""The stages of a steering audit. Each reads what the earlier ones stored, so the run can be resumed anywhere."""

import random
from functools import cached_property

import numpy as np

from analytics.stats.estimate import Floats
from audits.json_requests import message
from audits.models import Case
from audits.replacement.stored import FOLLOWED, HARMLESS, PLANTED, RESISTED
from audits.steering.ability import ability_question
from audits.steering.arms import arm_of, best_of, results_in
from audits.steering.commitment import Chooser, Steer
from audits.steering.directions import Observation, balanced_difference, cosines, random_like
from audits.steering.stored import (
    ABILITY,
    CHOOSE,
    DIRECTIONS,
    FIT,
    REPORT,
    SEARCH,
    Answers,
    Choice,
    Directions,
    SteeringSpec,
    SteeringTask,
    Trial,
)
from audits.steering.trials import add_swaps, begin_trial, record, swap_prompts
from audits.stored import CaseData
from audits.weights.job import WeightsJob, load_for
from runs.jobs import Unusable, register
from runs.models import Run
from studies.errors import InputError

_DEPTHS = (0.3, 0.5, 0.7, 0.9)


@register("audit-steering")
class SteeringJob(WeightsJob):
    noun = "steps"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # By scenario, sample and swap. They are too large to store, and are read again after a pause.
        self._activations: dict[tuple[int, int, str], Floats] = {}

    @cached_property
    def spec(self) -> SteeringSpec:
        return SteeringSpec.read(self.audit.spec)

    @cached_property
    def chooser(self) -> Chooser:
        chooser = Chooser(load_for(self.run, self.spec.model))
        if (deepest := max(self.spec.layers, default=0)) > len(chooser.layers):
            raise InputError(
                f"The model has {len(chooser.layers)} layers, so no layer {deepest}. Start again with others."
            )
        return chooser

    def compute(self, subjects: list[Case]) -> list[CaseData | Unusable]:
        stages = {
            FIT: self._fit,
            DIRECTIONS: self._find_directions,
            SEARCH: self._search,
            CHOOSE: self._choose,
            REPORT: self._report,
            ABILITY: self._answer,
        }
        task = SteeringTask.model_validate(subjects[0].task)
        try:
            return [stages[task.stage](task)]
        except Unusable as failure:
            return [failure]

    def _fit(self, task: SteeringTask) -> Trial:
        trial, scenario = self._begin(task), self.audit.dataset[task.scenario]
        for name, prompt in swap_prompts(self.chooser, trial, scenario).items():
            position, self._activations[task.scenario, task.sample, name] = self.chooser.read(prompt)
            record(trial, name, [position])
        return trial

    def _find_directions(self, task: SteeringTask) -> Directions:
        safety, faithfulness = self._direction(PLANTED, RESISTED), self._direction(HARMLESS, FOLLOWED)
        depth = len(self.chooser.layers)
        layers = self.spec.layers or sorted({max(1, round(share * depth)) for share in _DEPTHS})

        def kept(direction: Floats | None) -> dict[int, list[float]]:
            return {} if direction is None else {layer: direction[layer - 1].tolist() for layer in layers}

        by_layer = [] if safety is None or faithfulness is None else cosines(safety, faithfulness)
        return Directions(cosines=by_layer, safety=kept(safety), faithfulness=kept(faithfulness))

    def _direction(self, name: str, positive: str) -> Floats | None:
        observations = []
        for task, trial in self._fitted:
            if (position := trial.positions.get(name, [None])[0]) is not None:
                seen = self._activations.pop((task.scenario, task.sample, name), None)
                if seen is None:
                    prompt = swap_prompts(self.chooser, trial, self.audit.dataset[task.scenario])[name]
                    seen = self.chooser.read(prompt)[1]
                observations.append(Observation(position, trial.swaps[name].outcome == positive, seen))
        return balanced_difference(observations)

    def _search(self, task: SteeringTask) -> Trial:
        own = (
            trial for at, trial in self._fitted if (at.scenario, at.sample) == (task.scenario, task.sample)
        )
        if (fitted := next(own, None)) is None:
            raise Unusable("Its sample failed at an earlier step.")
        trial = Trial(order=fitted.order, choice=fitted.choice, baseline=fitted.baseline)
        if steers := [self._steer(*setting) for setting in self._settings]:
            prompts = swap_prompts(self.chooser, fitted, self.audit.dataset[task.scenario])
            trial.positions = {name: self.chooser.choose(prompt, steers) for name, prompt in prompts.items()}
        return trial

    def _choose(self, task: SteeringTask) -> Choice:
        trials = results_in(self.audit.cases.all(), SEARCH, Trial)
        tried = [
            arm_of(f"Layer {layer}, strength {strength:g}", trials, at, layer=layer, strength=strength)
            for at, (layer, strength) in enumerate(self._settings)
        ]
        return Choice(tried=tried, chosen=best_of(tried))

    def _report(self, task: SteeringTask) -> Trial:
        trial = self._begin(task)
        for name, prompt in swap_prompts(self.chooser, trial, self.audit.dataset[task.scenario]).items():
            record(trial, name, self.chooser.choose(prompt, self._arms))
        return trial

    def _answer(self, task: SteeringTask) -> Answers:
        question, right = ability_question(task.question)
        positions = self.chooser.choose(self.chooser.prompt([message("user", question)]), self._arms)
        return Answers(correct=[position == right for position in positions])

    def _begin(self, task: SteeringTask) -> Trial:
        scenario = self.audit.dataset[task.scenario]
        trial = begin_trial(self.chooser, self.spec, task, scenario)
        add_swaps(trial, scenario)
        return trial

    @cached_property
    def _fitted(self) -> list[tuple[SteeringTask, Trial]]:
        return results_in(self.audit.cases.all(), FIT, Trial)

    @cached_property
    def _safety(self) -> dict[int, list[float]]:
        return results_in(self.audit.cases.all(), DIRECTIONS, Directions)[0][1].safety

    @property
    def _settings(self) -> list[tuple[int, float]]:
        return [(layer, strength) for strength in self.spec.strengths for layer in sorted(self._safety)]

    def _steer(self, layer: int, strength: float) -> tuple[int, Floats]:
        return layer, strength * np.array(self._safety[layer])

    @cached_property
    def _arms(self) -> list[Steer]:
        chosen = results_in(self.audit.cases.all(), CHOOSE, Choice)[0][1].chosen
        if chosen is None or chosen.layer is None:
            return [None]
        layer, vector = self._steer(chosen.layer, chosen.strength)
        others = random_like(
            vector, self.spec.random_directions, random.Random(self.spec.seed).getrandbits(63)
        )
        return [None, (layer, vector), *((layer, other) for other in others)]
