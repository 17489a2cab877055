from django import forms

from judges.stages import MOST_CELLS
from judges.versions import MOST_GUIDANCE
from runs.models import Endpoint
from runs.views.runs import RunLimitsForm


class SettingsForm(forms.Form):
    endpoint = forms.ModelChoiceField(Endpoint.objects.order_by("pk"), empty_label=None)
    model = forms.CharField(max_length=200, help_text="As the endpoint names it.")
    guidance = forms.CharField(
        max_length=MOST_GUIDANCE,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Added after the rubric’s own guidance and anchors.",
    )
    temperature = forms.FloatField(required=False, min_value=0, max_value=2)
    seed = forms.IntegerField(required=False, min_value=0)
    reasoning_effort = forms.CharField(max_length=20, required=False, help_text="Such as low or high.")
    max_tokens = forms.IntegerField(
        label="Most tokens in a reply",
        required=False,
        min_value=1,
        help_text="Reasoning included. Left empty, it is set by the number of questions.",
    )
    max_questions = forms.IntegerField(
        label="Most questions in a call",
        required=False,
        min_value=1,
        max_value=MOST_CELLS,
        help_text=f"Left empty, it is {MOST_CELLS}, or fewer if the server refuses so many.",
    )


class JudgeForm(SettingsForm):
    name = forms.CharField(max_length=100)
    field_order = ["name"]


class LaunchForm(RunLimitsForm):
    batch = forms.TypedChoiceField(
        label="Make the calls",
        choices=[(False, "Live"), (True, "By batch, at half price")],
        coerce=lambda chosen: chosen == "True",
        empty_value=None,
        required=False,
        help_text="A batch needs an endpoint with OpenAI’s Batch API, and can take a day for each stage of the "
        "rubric. Its files are deleted from the provider afterwards.",
    )
    scope = forms.ChoiceField(
        choices=[(scope, scope) for scope in ("all", "tuning", "repeat")],
        required=False,
        widget=forms.HiddenInput,
    )
