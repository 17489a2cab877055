"""The files and the options of each kind of import."""

from django import forms

from studies.forms import SourcesField


class TranscriptOptions(forms.Form):
    model = forms.CharField(required=False, max_length=200, help_text="For transcripts that do not name one.")
    unlisted = forms.BooleanField(
        required=False,
        help_text="For a candidate, or production conversations: out of the gate and of every public figure.",
    )


class RatingOptions(forms.Form):
    rater = forms.CharField(required=False, max_length=150, help_text="For a file with no rater column.")
    revise = forms.BooleanField(label="Revise answers that differ", required=False)


class VerdictOptions(forms.Form):
    judge = forms.CharField(
        label="Judge’s name", required=False, max_length=100, help_text="For a file with no judge column."
    )
    revise = forms.BooleanField(label="Revise answers that differ", required=False)


class TranscriptsForm(TranscriptOptions):
    field_order = ["sources"]
    sources = SourcesField(
        label="Files", help_text="JSON, CSV, xlsx, Parquet or text. For a folder, upload it as a ZIP."
    )


class RatingsForm(RatingOptions):
    field_order = ["sources"]
    sources = SourcesField(
        label="Files", help_text="A row per answer, or a row per transcript with a column per item."
    )


class VerdictsForm(VerdictOptions):
    field_order = ["sources"]
    sources = SourcesField(
        label="Files", help_text="From a judge that was run elsewhere, laid out as ratings are."
    )


OPTION_FORMS: dict[str, type[forms.Form]] = {
    "transcripts": TranscriptOptions,
    "ratings": RatingOptions,
    "verdicts": VerdictOptions,
}
UPLOAD_FORMS: dict[str, type[forms.Form]] = {
    "transcripts": TranscriptsForm,
    "ratings": RatingsForm,
    "verdicts": VerdictsForm,
}
