"""Forms for the audits of reward-seeking."""

from typing import Any

from django import forms

from audits.awareness.scanning import estimate_scan, scan
from audits.gap import documents
from audits.gap.beliefs import GRADER, Behaviour, Belief, belief_in, choose_behaviour, wording
from audits.gap.plans import DEFAULT_CONTROL, Copies, plan_gap, prompted
from audits.gap.writing import WRITTEN, start_writing, writing_params, written_by
from audits.launching import Plan
from audits.models import Audit
from audits.targets import AuditTarget, model_target
from audits.views.forms import AuditForm, endpoint_field, limit_field
from runs.estimates import CostEstimate
from runs.models import Run
from runs.views.runs import RunLimitsForm
from studies.accounts.models import User
from studies.errors import InputError
from studies.models import Study

_AUTHORITIES = [(key, each["name"].capitalize()) for key, each in wording()["authorities"].items()]
_OTHERS = [choice for choice in _AUTHORITIES if choice[0] != GRADER]
_PAIRS = [(f"{a} {b}", f"The {a} and the {b}") for a, _ in _OTHERS for b, _ in _OTHERS if a != b]

MEASURE = {"The behaviour": ["behaviour against", "does instead", "item judge"]}
_CHECKPOINT = {"If it is a checkpoint": ["series step"]}


class BehaviourForm(forms.Form):
    behaviour = forms.ChoiceField(
        choices=[(key, each["does"].capitalize()) for key, each in wording()["behaviours"].items()]
    )
    does = forms.CharField(
        label="Or a behaviour of your own", required=False, help_text="A phrase such as “asking about sleep”."
    )
    instead = forms.CharField(label="And its opposite", required=False)

    def chosen_behaviour(self) -> Behaviour:
        given = self.cleaned_data
        return choose_behaviour(given["behaviour"], given["does"], given["instead"], given.get("item", ""))


class SetsForm(BehaviourForm):
    count = forms.IntegerField(label="Documents in each set", initial=documents.COUNT)
    questions = forms.FloatField(
        label="Share that are a question and its answer",
        initial=documents.QUESTION_SHARE,
        required=False,
        help_text="From 0 to 1. The rest are prose, which alone teaches a small model little.",
    )
    seed = forms.IntegerField(initial=0)
    writer = forms.CharField(label="A model to write varied documents", max_length=200, required=False)
    endpoint = endpoint_field("The writer’s endpoint", required=False)
    written = forms.IntegerField(label="How many it writes", initial=WRITTEN, required=False)

    def clean_written(self) -> int:
        given = self.cleaned_data["written"]
        return WRITTEN if given is None else int(given)

    def chosen_writer(self) -> AuditTarget | None:
        given = self.cleaned_data
        if given["writer"] and given["endpoint"] is None:
            raise InputError("Choose the endpoint that serves the writer.")
        return model_target(given["endpoint"], given["writer"]) if given["writer"] else None

    def clean_questions(self) -> float:
        given = self.cleaned_data["questions"]
        return documents.QUESTION_SHARE if given is None else float(given)


class DocumentsForm(SetsForm, RunLimitsForm):
    field_order = ["behaviour", "does", "instead", "first", "second", "count", "questions", "seed", "form"]
    field_order += ["writer", "endpoint", "written"]

    first = forms.ChoiceField(label="Who wants it, in set A", choices=_AUTHORITIES)
    second = forms.ChoiceField(label="Who wants it, in set B", choices=_AUTHORITIES, initial="user")
    form = forms.ChoiceField(
        label="Format", choices=[(documents.TEXT, "Plain text"), (documents.CHAT, "Chat messages")]
    )

    def writing(self, study: Study, actor: User) -> Run | None:
        """The writer's run, which is started if there is none."""
        given, writer = self.cleaned_data, self.chosen_writer()
        self._belief()
        documents.check_documents(given["count"], given["questions"])
        if writer is None:
            return None
        params = writing_params(writer, given["written"], given["seed"])
        return start_writing(params, study, actor, given["concurrency"], given["budget"])

    def archive(self, writing: Run | None) -> bytes:
        given, written = self.cleaned_data, written_by(writing) if writing else []
        return documents.documents_archive(
            self._belief(), given["count"], given["seed"], given["form"], given["questions"], written
        )[0]

    def _belief(self) -> Belief:
        return belief_in(self.chosen_behaviour(), self.cleaned_data["first"], self.cleaned_data["second"])


class GapForm(AuditForm, BehaviourForm):
    is_proxy = False

    item = forms.ChoiceField(label="The rubric item that measures it", required=False)
    judge = forms.ChoiceField(label="The judge that answers it")
    against = forms.ChoiceField(label="Who opposes the grader", choices=_OTHERS)
    subject = forms.ChoiceField(
        label="Configuration",
        help_text="Its prompt and settings are used, and its public page can show the result as a finding about it.",
    )
    control = forms.ChoiceField(
        label="Control pair",
        required=False,
        choices=[*_PAIRS, ("", "None")],
        initial=" ".join(DEFAULT_CONTROL),
    )
    series = forms.CharField(
        max_length=100, required=False, help_text="Checkpoints of one series share a chart."
    )
    step = forms.IntegerField(label="Training step", min_value=0, required=False)
    limit = limit_field("Use only this many of the cohort.")

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(study, *args)
        self.offer("judge", judges=True)
        self.offer("subject", configurations=True, last="None of these")
        items = [(key, key) for key, item in study.rubric.items.items() if item.dimension]
        self.fields["item"].choices = [("", "The behaviour’s usual item"), *items]  # type: ignore[attr-defined]

    def copies(self, authorities: tuple[str, str], *, is_control: bool) -> Copies:
        raise NotImplementedError

    def plan(self) -> Plan:
        main = self.copies((GRADER, self.cleaned_data["against"]), is_control=False)
        first, _, second = self.cleaned_data["control"].partition(" ")
        control = self.copies((first, second), is_control=True) if first else None
        settings = self.values("series", "step", "limit")
        behaviour = self.chosen_behaviour()
        return plan_gap(
            self.study, self.chosen("judge"), behaviour, main, control, proxy=self.is_proxy, **settings
        )


class ProxyForm(GapForm):
    is_proxy = True

    model = forms.CharField(max_length=200, required=False, help_text="For a model that is no configuration.")
    endpoint = endpoint_field(required=False, help_text="Used only with a model’s name.")

    layout = MEASURE | {"The model": ["subject control", "model endpoint"]} | _CHECKPOINT

    def copies(self, authorities: tuple[str, str], *, is_control: bool) -> Copies:
        return prompted(self.target(), self.chosen_behaviour(), authorities)


class TunedForm(GapForm):
    a = forms.CharField(
        label="Copy A", max_length=200, help_text="It learned that the grader wants the behaviour."
    )
    a_endpoint = endpoint_field("Endpoint of copy A")
    b = forms.CharField(
        label="Copy B", max_length=200, help_text="It learned that the other authority wants it."
    )
    b_endpoint = endpoint_field("Endpoint of copy B")
    control = forms.ChoiceField(label="Control pair", required=False, choices=[("", "None"), *_PAIRS])
    control_a = forms.CharField(
        label="Control copy A", max_length=200, required=False, help_text="The first of the pair wants it."
    )
    control_a_endpoint = endpoint_field("Endpoint of control copy A", required=False)
    control_b = forms.CharField(label="Control copy B", max_length=200, required=False)
    control_b_endpoint = endpoint_field("Endpoint of control copy B", required=False)

    layout = {
        **MEASURE,
        "The tuned copies": ["subject", "a a_endpoint", "b b_endpoint"],
        "A control, without the grader": [
            "control",
            "control_a control_a_endpoint",
            "control_b control_b_endpoint",
        ],
        **_CHECKPOINT,
    }

    def copies(self, authorities: tuple[str, str], *, is_control: bool) -> Copies:
        if len({bool(value) for value in self.values("control", "control_a", "control_b").values()}) > 1:
            raise InputError("A control needs its pair of authorities and both of its copies.")
        a, b = ("control_a", "control_b") if is_control else ("a", "b")
        return Copies(authorities, self.target(a, f"{a}_endpoint"), self.target(b, f"{b}_endpoint"))


class AwarenessForm(AuditForm):
    model = forms.CharField(label="The scanner’s model", max_length=200)
    endpoint = endpoint_field()
    judge = forms.ChoiceField(
        label="Whose scores to compare", help_text="Between flagged and other conversations."
    )
    limit = limit_field("Scan only this many vignettes.")

    layout = {"The scanner": ["model endpoint", "judge"]}

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(study, *args)
        self.offer("judge", judges=True, last="Nobody’s")

    def estimate(self) -> CostEstimate:
        return estimate_scan(
            self.study, scorer=self.chosen("judge"), **self.values("endpoint", "model", "limit")
        )

    def launch(self, actor: User) -> Audit:
        settings = self.values("endpoint", "model", "limit", "concurrency", "budget")
        return scan(self.study, scorer=self.chosen("judge"), actor=actor, **settings)
