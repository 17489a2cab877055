from typing import Any

from django import forms

from leaderboard.drafts import CLINICIANS
from leaderboard.partners import partners_of
from leaderboard.publish import check_choices
from leaderboard.statements import MAX_LENGTH
from studies.accounts.models import User
from studies.forms import errors_shown_on
from studies.models import Study
from studies.transcripts.models import Configuration


def _statement(label: str, help_text: str, *, required: bool) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3})
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=MAX_LENGTH, widget=widget
    )


class PublishForm(forms.Form):
    scorer = forms.ChoiceField(label="Whose scores", widget=forms.RadioSelect)
    corrected = forms.BooleanField(
        label="Correct the judge’s scores by a random sample of the clinicians’ ratings",
        help_text="The judge need not have passed the gate.",
        required=False,
    )
    random_sample = forms.BooleanField(
        label="I declare that the imported ratings are a simple random sample of each configuration",
        help_text="They are used in place of Calibrant’s own draw. The methods page says that this is your word.",
        required=False,
    )
    partner = forms.ModelChoiceField(
        User.objects.none(),
        label="For one partner alone",
        help_text="A partner’s snapshot adds their private configurations, and only they can open it.",
        empty_label="No: for the public",
        required=False,
    )
    reason = _statement(
        "Reason for publishing as provisional",
        "Leave this empty to publish as validated. What you write is shown to the public.",
        required=False,
    )

    def __init__(self, study: Study, data: Any, initial: dict[str, str]) -> None:
        super().__init__(data, initial=initial)
        judges = study.judges.select_related("version")
        self.judges = {str(judge.pk): judge for judge in judges if not judge.version.is_auxiliary}
        choices = [(pk, f"The judge {judge.name}") for pk, judge in self.judges.items()]
        self.fields["scorer"].choices = [*choices, (CLINICIANS, "The clinicians")]  # type: ignore[attr-defined]
        self.fields["partner"].queryset = partners = partners_of(study)  # type: ignore[attr-defined]
        if not partners and not (data and data.get("partner")):
            del self.fields["partner"]

    @property
    def correction(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("corrected", "random_sample")}

    def clean(self) -> None:
        if not self.errors:
            with errors_shown_on(self):
                check_choices(self.judges.get(self.cleaned_data["scorer"]), **self.correction)


class DeclarationForm(forms.Form):
    funding = _statement("Funding", "Who paid for the study.", required=False)
    conflicts = _statement(
        "Conflicts of interest",
        "Any tie to a provider that is ranked. If there is none, say so.",
        required=False,
    )


class NoticeForm(forms.Form):
    text = _statement(
        "Notice", "Shown with today’s date above the snapshot’s results, for good.", required=True
    )


class WithdrawalForm(forms.Form):
    reason = _statement("Reason for withdrawing", "Shown in place of the results.", required=True)


class ConfigurationField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Configuration) -> str:
        return f"{obj.name} at {obj.provider}" if obj.provider else obj.name


class PrivacyForm(forms.Form):
    configuration = ConfigurationField(None)
    partner = forms.ModelChoiceField(User.objects.none(), label="Private to")

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        public = study.configurations.filter(privacy=None).order_by("model", "release", "prompt", "reasoning")
        self.fields["configuration"].queryset = public  # type: ignore[attr-defined]
        self.fields["partner"].queryset = partners_of(study)  # type: ignore[attr-defined]


class TokenForm(forms.Form):
    name = forms.CharField(label="Name for a new token", max_length=100, help_text="Say what will use it.")
