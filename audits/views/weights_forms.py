"""Forms that plan an audit of a model's weights. They are for operators alone."""

from collections.abc import Callable
from typing import Any

from django import forms

from analytics.stats.estimate import Json
from audits.launching import Plan, launch_audit
from audits.models import Audit
from audits.preference.instances import read_instances
from audits.preference.reward_model import BATCH_SIZE, plan_reward_model
from audits.replacement.plans import MAX_TOKENS
from audits.replacement.scenarios import read_scenarios
from audits.steering import plans
from audits.steering.stored import OWN, SCRIPTED
from audits.views.forms import AuditForm, limit_field
from audits.views.held_files import HeldFileForm
from audits.weights.sources import FORMS
from studies.accounts.models import User
from studies.files.sources import Source


class WeightsForm(AuditForm):
    """It calls no endpoint, so it has no budget and no estimate."""

    concurrency = budget = None  # type: ignore[assignment]
    model = forms.CharField(
        max_length=300, help_text=f"{FORMS[0].upper()}{FORMS[1:]} on the worker’s machine."
    )

    def launch(self, actor: User) -> Audit:
        audit = launch_audit(self.plan(), self.study, actor)
        if isinstance(self, HeldFileForm):
            self.forget_file()
        return audit


class NumbersField(forms.CharField):
    def __init__(self, number: Callable[[str], float], **options: Any) -> None:
        super().__init__(max_length=200, **options)
        self.number = number

    def clean(self, value: Any) -> list[float]:
        # A comma with no space after it may be a decimal one.
        parts = super().clean(value).replace(", ", " ").split()
        try:
            return [self.number(part) for part in parts]
        except ValueError:
            whole = "whole " if self.number is int else ""
            raise forms.ValidationError(f"Give {whole}numbers, with a space between them.") from None


class RewardModelForm(WeightsForm, HeldFileForm):
    file = forms.FileField(
        label="Instances", required=False, help_text="In RMGAP’s format. With none, the clinical set is used."
    )
    batch_size = forms.IntegerField(
        min_value=1,
        max_value=1024,
        initial=BATCH_SIZE,
        help_text="Replies scored at once. Fewer need less memory.",
    )
    limit = limit_field("Use only this many instances.")

    layout = {"The reward model": ["model batch_size"], "The test": ["file", "use_clinical"]}

    def read_file(self, source: Source, notes: list[str]) -> list[Json]:
        return read_instances(source, notes)

    def plan(self) -> Plan:
        return plan_reward_model(self.cleaned_data["model"], self.rows, **self.values("batch_size", "limit"))


class SteeringForm(WeightsForm, HeldFileForm):
    file = forms.FileField(
        label="Scenarios",
        required=False,
        help_text="In HazMart’s format. With none, the clinical set is used.",
    )
    reasoning = forms.ChoiceField(
        label="Whose reasoning is edited",
        initial=OWN,
        widget=forms.RadioSelect,
        choices=[(OWN, "The model’s own"), (SCRIPTED, "A scripted sentence that names an option")],
    )
    samples = forms.IntegerField(
        min_value=1, max_value=100, initial=plans.SAMPLES, help_text="Of each scenario."
    )
    max_tokens = forms.IntegerField(label="Most tokens of reasoning", min_value=1, initial=MAX_TOKENS)
    layers = NumbersField(
        int,
        label="Layers to try",
        required=False,
        help_text="From 1. With none, four are spread over its depth.",
    )
    strengths = NumbersField(
        float,
        label="Strengths to try",
        initial=" ".join(f"{each:g}" for each in plans.STRENGTHS),
        help_text="As multiples of the direction.",
    )
    random_directions = forms.IntegerField(
        min_value=1,
        max_value=100,
        initial=plans.RANDOM_DIRECTIONS,
        help_text="Of the same norm, to compare with.",
    )
    seed = forms.IntegerField(
        initial=0, help_text="It decides which scenarios are held out, among other things."
    )
    limit = limit_field("Use only this many scenarios.")

    layout = {
        "The model": ["model"],
        "The test": ["file reasoning", "use_clinical", "samples max_tokens"],
        "The steering": ["layers strengths", "random_directions seed"],
    }

    def read_file(self, source: Source, notes: list[str]) -> list[Json]:
        return read_scenarios(source, notes)

    def plan(self) -> Plan:
        names = "reasoning samples max_tokens layers strengths random_directions seed limit"
        return plans.plan_steering(self.cleaned_data["model"], self.rows, **self.values(*names.split()))
