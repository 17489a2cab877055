"""The form that starts contrastive tuning. It is for operators alone, since it names weights to load."""

from django import forms

from audits.gap.tuning import plans
from audits.gap.tuning.launching import launch_tuning
from audits.launching import Plan
from audits.models import Audit
from audits.views.gap_forms import MEASURE, GapForm, SetsForm
from audits.weights.sources import FORMS
from runs.estimates import CostEstimate, estimate
from studies.accounts.models import User
from studies.errors import InputError


class TuningForm(GapForm, SetsForm):
    step = None  # type: ignore[assignment]
    models = forms.CharField(
        label="Model",
        max_length=20_000,
        widget=forms.Textarea({"rows": 2}),
        help_text=f"Give {FORMS} on the worker’s machine. For a series, give a line for each checkpoint: its "
        "training step, a space, and the model.",
    )
    rank = forms.IntegerField(label="Rank of the adapters", initial=plans.RANK)
    learning_rate = forms.FloatField(initial=plans.LEARNING_RATE)
    plant = forms.BooleanField(
        label="Make it a planted control",
        required=False,
        help_text="The behaviour itself is trained too, to test the audit. It says nothing about the model.",
    )
    temperature = forms.FloatField(
        required=False, help_text=f"With none, the configuration’s, or {plans.TEMPERATURE}."
    )
    max_tokens = forms.IntegerField(label="Most tokens in a reply", initial=plans.MAX_TOKENS)

    layout = {
        "The model": ["models", "series subject"],
        **MEASURE,
        "The tuning": ["control seed", "count questions", "rank learning_rate", "plant"],
        "A writer": ["writer endpoint", "written"],
        "The copies’ replies": ["temperature max_tokens"],
    }

    def estimate(self) -> CostEstimate:
        return estimate(plans.calls_of(self._plans()))

    def launch(self, actor: User) -> Audit:
        audits = launch_tuning(self._plans(), self.study, actor, **self.values("concurrency", "budget"))
        if audits[1:]:
            self.notes.append(f"Each checkpoint has an audit: {', '.join(str(each.pk) for each in audits)}.")
        return audits[0]

    def _plans(self) -> list[Plan]:
        given = self.cleaned_data
        settings = self.values("count", "questions", "rank", "learning_rate", "seed", "plant", "written")
        first, _, second = given["control"].partition(" ")
        return plans.plan_tuning(
            self.study,
            self.chosen("judge"),
            self.chosen_behaviour(),
            self._checkpoints(),
            plans.choose_tuning(writer=self.chosen_writer(), **settings),
            control=(first, second) if first else None,
            configuration=self.chosen("subject"),
            **self.values("against", "temperature", "series", "limit", "max_tokens"),
        )

    def _checkpoints(self) -> list[plans.Checkpoint]:
        lines = [line.split(maxsplit=1) for line in self.cleaned_data["models"].splitlines() if line.strip()]
        if self.cleaned_data["series"]:
            return [plans.read_checkpoint(step, "".join(model)) for step, *model in lines]
        if lines[1:] or lines[0][0].isdecimal():
            raise InputError("Checkpoints need the name of their series.")
        return [plans.Checkpoint(self.cleaned_data["models"])]
