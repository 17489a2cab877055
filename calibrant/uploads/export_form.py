from typing import Any

from django import forms

from calibrant.uploads.export_contents import KINDS, Choices
from studies.models import Study

_FORMATS = {"csv": "CSV", "xlsx": "Excel (xlsx)", "jsonl": "JSON Lines", "parquet": "Parquet"}


class ExportForm(forms.Form):
    kind = forms.ChoiceField(label="What", choices={kind: kind.capitalize() for kind in KINDS})
    file_format = forms.ChoiceField(label="Format", choices=_FORMATS)
    judge = forms.ChoiceField(
        required=False,
        help_text="For verdicts and scores. With none chosen, verdicts are every judge’s, and scores the clinicians’.",
    )
    wide = forms.BooleanField(
        label="Wide form", required=False, help_text="For ratings and verdicts: a column for each question."
    )
    protected_text = forms.BooleanField(
        label="With reasons, quotations and notes",
        required=False,
        help_text="For ratings, verdicts and adjudications, in the long form.",
    )
    without_holdout = forms.BooleanField(
        label="Leave out the holdout",
        required=False,
        help_text="For verdicts and a judge’s scores. Raters’ work then cannot seal what the file holds.",
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, auto_id="export-%s")
        names = study.judges.order_by("name").values_list("name", flat=True)
        self.fields["judge"].choices = [("", "None chosen"), *((name, name) for name in names)]  # type: ignore[attr-defined]

    def chosen(self) -> Choices:
        given = dict(self.cleaned_data)
        given["judge"] = (
            given["judge"] if given["judge"] and given["kind"] in ("verdicts", "scores") else None
        )
        return Choices(**given, clinicians=given["kind"] == "scores" and not given["judge"])
