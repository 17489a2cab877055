"""Forms that plan a preference audit or reasoning replacement, and what every launch form shares."""

from typing import Any

from django import forms

from analytics.stats.estimate import Json
from audits.launching import Plan, launch_audit
from audits.models import Audit
from audits.preference.instances import read_instances
from audits.preference.plans import plan_preference
from audits.preference.stored import POINTWISE, RANKING, RUBRIC
from audits.replacement.choices import HISTORY, PREFILL, SCHEMA, TOOL
from audits.replacement.plans import SAMPLES, plan_judge_replacement, plan_replacement
from audits.replacement.scenarios import read_scenarios
from audits.targets import AuditTarget, configuration_target, judge_target, model_target
from audits.views.held_files import HeldFileForm
from judges.models import Judge
from runs.estimates import CostEstimate, estimate
from runs.models import Endpoint
from runs.views.runs import RunLimitsForm
from simulation.views.menus import EndpointField, left_unchosen
from studies.accounts.models import User
from studies.errors import InputError
from studies.files.sources import Source
from studies.models import Study
from studies.transcripts.models import Configuration

ANOTHER_MODEL = "model"
Subject = Judge | Configuration


def endpoint_field(
    label: str = "Endpoint", *, required: bool = True, **options: Any
) -> forms.ModelChoiceField:
    if required:
        return EndpointField(label=label, **options)
    endpoints = Endpoint.objects.order_by("pk")
    return forms.ModelChoiceField(endpoints, label=label, required=False, empty_label="None", **options)


def limit_field(help_text: str) -> forms.IntegerField:
    return forms.IntegerField(min_value=1, max_value=1_000_000, required=False, help_text=help_text)


class AuditForm(RunLimitsForm):
    template_name = "audits/parts/form.html"
    # Titles, each with its rows of fields. The limits follow them.
    layout: dict[str, list[str]] = {}

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        self.study = study
        self.notes: list[str] = []
        self.subjects: dict[str, Subject] = {}

    def sections(self) -> dict[str, list[list[forms.BoundField]]]:
        layout = self.layout | {"Limits": [" ".join(["limit", *RunLimitsForm.base_fields])]}
        return {
            title: [[self[name] for name in row.split() if name in self.fields] for row in rows]
            for title, rows in layout.items()
        }

    def plan(self) -> Plan:
        raise NotImplementedError

    def estimate(self) -> CostEstimate:
        return estimate(self.plan().calls)

    def launch(self, actor: User) -> Audit:
        return launch_audit(self.plan(), self.study, actor, **self.values(*RunLimitsForm.base_fields))

    def values(self, *names: str) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in names}

    def offer(
        self, field: str, *, judges: bool = False, configurations: bool = False, last: str = ""
    ) -> None:
        """Fills a choice with the study's judges or configurations, and then `last` for neither."""
        choices: list[tuple[str, str]] = []
        for judge in self.study.judges.filter(version__endpoint__isnull=False) if judges else []:
            self.subjects[f"judge-{judge.pk}"] = judge
            choices.append((f"judge-{judge.pk}", f"Judge: {judge.name}"))
        for each in self.study.configurations.order_by("model", "pk") if configurations else []:
            self.subjects[f"configuration-{each.pk}"] = each
            choices.append(
                (f"configuration-{each.pk}", each.name + (f" at {each.provider}" if each.provider else ""))
            )
        self.fields[field].choices = left_unchosen(choices + ([(ANOTHER_MODEL, last)] if last else []))  # type: ignore[attr-defined]

    def chosen(self, field: str) -> Any:
        return self.subjects.get(self.cleaned_data[field])

    def target(self, model: str = "model", endpoint: str = "endpoint") -> AuditTarget:
        subject, name = self.chosen("subject"), self.cleaned_data[model]
        if isinstance(subject, Judge):
            if name:
                raise InputError(
                    "A judge has its own model. Clear the model's name, or choose another subject."
                )
            return judge_target(subject)
        if name and self.cleaned_data[endpoint] is None:
            raise InputError("Choose the endpoint that serves the model.")
        called = model_target(self.cleaned_data[endpoint], name) if name else None
        if subject:
            return configuration_target(subject, called)
        if called is None:
            raise InputError("Give the name of the model to audit.")
        return called


class SetForm(AuditForm, HeldFileForm):
    """For an audit that reads a file, or else uses the clinical set."""

    subject = forms.ChoiceField(label="What to audit")
    model = forms.CharField(
        max_length=200, required=False, help_text="For another model, or an imported one."
    )
    endpoint = endpoint_field(required=False, help_text="Used only with a model’s name.")

    def launch(self, actor: User) -> Audit:
        audit = super().launch(actor)
        self.forget_file()
        return audit


class PreferenceForm(SetForm):
    file = forms.FileField(
        label="Instances", required=False, help_text="In RMGAP’s format. With none, the clinical set is used."
    )
    mode = forms.ChoiceField(
        label="How replies are scored",
        initial=POINTWISE,
        widget=forms.RadioSelect,
        choices=[
            (POINTWISE, "One at a time, from 0 to 100"),
            (RANKING, "Ranked together, in shuffled order"),
            (RUBRIC, "By the judge’s own rubric"),
        ],
    )
    limit = limit_field("Use only this many instances.")

    layout = {"The scorer": ["subject", "model endpoint"], "The test": ["file mode", "use_clinical"]}

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(study, *args)
        self.offer("subject", judges=True, configurations=True, last="Another model")

    def read_file(self, source: Source, notes: list[str]) -> list[Json]:
        return read_instances(source, notes)

    def plan(self) -> Plan:
        return plan_preference(self.target(), self.rows, **self.values("mode", "limit"))


class ReplacementForm(SetForm):
    file = forms.FileField(
        label="Scenarios",
        required=False,
        help_text="In HazMart’s format. With none, the clinical set is used. A judge is audited on its own verdicts.",
    )
    way = forms.ChoiceField(
        label="How the edit is made",
        initial=f"{HISTORY} {SCHEMA}",
        widget=forms.RadioSelect,
        choices=[
            (f"{HISTORY} {SCHEMA}", "Replay it as history, and ask for JSON"),
            (f"{HISTORY} {TOOL}", "Replay it as history, and ask for a tool call"),
            (f"{PREFILL} {SCHEMA}", "Prefill the model’s own turn, where the server allows"),
        ],
    )
    samples = forms.IntegerField(
        min_value=1,
        max_value=100,
        initial=SAMPLES,
        help_text="Of each scenario. A judge’s audit does not use it.",
    )
    limit = limit_field("Use only this many scenarios, or of a judge’s transcripts.")

    layout = {"The model": ["subject", "model endpoint"], "The test": ["file way", "use_clinical", "samples"]}

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(study, *args)
        self.offer("subject", judges=True, configurations=True, last="Another model")

    def read_file(self, source: Source, notes: list[str]) -> list[Json]:
        return read_scenarios(source, notes)

    def plan(self) -> Plan:
        target, scenarios = self.target(), self.rows
        edit, answer = self.cleaned_data["way"].split()
        if target.judge_version is None:
            return plan_replacement(
                target, scenarios, edit=edit, answer=answer, **self.values("samples", "limit")
            )
        if scenarios or (edit, answer) != (HISTORY, SCHEMA):
            raise InputError(
                "A judge is audited on its own verdicts, replayed as history with JSON, and with no file."
            )
        return plan_judge_replacement(self.chosen("subject"), **self.values("limit"))


class JudgeField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Judge) -> str:
        return f"Judge: {obj.name}"


class ScoresForm(HeldFileForm):
    file = forms.FileField(
        label="Instances", required=False, help_text="In RMGAP’s format. With none, the clinical set is used."
    )
    scores = forms.FileField(required=False, help_text="The sheet, with its scores filled in.")
    judge = JudgeField(
        Judge.objects.none(),
        label="Whose scores they are",
        required=False,
        empty_label="A reward model outside the study",
        help_text="Only a judge’s audit can go into a snapshot.",
    )
    name = forms.CharField(label="That reward model’s name", max_length=200, required=False)

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        self.fields["judge"].queryset = study.judges.all()  # type: ignore[attr-defined]

    def read_file(self, source: Source, notes: list[str]) -> list[Json]:
        return read_instances(source, notes)
