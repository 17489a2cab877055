"""The choices on a preview: the import's options, and what each column, speaker and value means."""

from typing import Any

from django import forms
from django.http import QueryDict

from calibrant.uploads.import_forms import OPTION_FORMS
from calibrant.uploads.importing import ImportOptions, column_targets
from calibrant.uploads.models import Upload
from studies.files.column_mapping import AS_NAMED, IGNORE, NOT_A_SPEAKER
from studies.forms import PairsField, encoding_field
from studies.hashing import content_hash
from studies.rubrics.rubric import Cell

_COLUMN_TITLES = {
    "id": "The transcript’s id",
    "conversation": "The whole conversation",
    "role": "A turn’s speaker",
    "content": "A turn’s text",
    "turn": "A turn’s number",
    "time": "A turn’s time",
    "user_message": "The person’s message",
    "response": "The chatbot’s reply",
    IGNORE: "Leave it out",
}
_ROLE_TITLES = {
    "user": "The person",
    "assistant": "The chatbot",
    "system": "System prompt",
    "developer": "Developer prompt",
    "tool": "Tool",
    NOT_A_SPEAKER: "Not a speaker",
}
_VALUE_HINTS = (
    "One to a line, such as Sim=yes. To limit one to an item or a scale, name that first, as in warmth:1=5.",
    "For names of models, vignettes and the like, and for severities. One to a line, such as model:GPT4o=gpt-4o.",
)


class MappingForm(forms.Form):
    def __init__(self, upload: Upload, data: QueryDict | None) -> None:
        super().__init__(data)
        self.stored = stored = ImportOptions.read(upload.options)
        self.options = OPTION_FORMS[stored.kind](data, initial=upload.options)
        self.options.fields["encoding"] = encoding_field()
        known = [*column_targets(upload.study, stored.kind), IGNORE]
        choices = [("", "Go by its heading"), *((key, _COLUMN_TITLES.get(key, key)) for key in known)]
        examples = dict(upload.preview.get("columns", []))
        self.columns = [
            (self._add("column", heading, choices, stored.columns), examples.get(heading, []))
            for heading in dict.fromkeys([*examples, *stored.columns])
        ]
        self.speakers = [
            self._add("speaker", name, [("", _by_name(name)), *_ROLE_TITLES.items()], stored.speakers)
            for name in dict.fromkeys([*upload.preview.get("speakers", []), *stored.speakers])
        ]
        self.fields["values"] = PairsField(
            "Values to read as others", _VALUE_HINTS[stored.kind == "transcripts"]
        )
        self.fields["values"].initial = stored.values
        cells = upload.study.rubric.flat.cell
        self.unknown_values = [
            (self._add("value", each["value"], _answers(cells[each["cell"]], each["as"]), {}), each["label"])
            for each in upload.preview.get("values", [])
            if each["cell"] in cells
        ]

    def _add(self, kind: str, name: str, choices: Any, given: dict[str, str]) -> forms.BoundField:
        # Named for the heading, not its place, so that an old tab cannot map another column.
        key = f"{kind}-{content_hash(name)[:16]}"
        self.fields[key] = forms.ChoiceField(
            label=name, choices=choices, required=False, initial=given.get(name)
        )
        return self[key]

    def is_valid(self) -> bool:
        return super().is_valid() and self.options.is_valid()

    def chosen(self) -> ImportOptions:
        def mapping(fields: list[forms.BoundField]) -> dict[str, str]:
            return {str(field.label): value for field in fields if (value := self.cleaned_data[field.name])}

        columns = mapping([field for field, _ in self.columns])
        changes = {"columns": columns, "speakers": mapping(self.speakers), **self.options.cleaned_data}
        values = self.cleaned_data["values"] | mapping([field for field, _ in self.unknown_values])
        return self.stored.model_copy(update=changes | {"values": values})


def _answers(cell: Cell, present: str | None) -> list[tuple[str, str]]:
    titles = {
        each.key: f"{each.key}: {each.label}" if each.label else each.key for each in cell.scale.options
    }
    first = "Not known" if present is None else f"As now: {titles.get(present, present) or 'left out'}"
    return [("", first), *((key, titles.get(key, key)) for key in cell.choices), (IGNORE, "Leave it out")]


def _by_name(speaker: str) -> str:
    role = AS_NAMED.role(speaker)
    return f"Go by its name: {_ROLE_TITLES[role].lower()}" if role else "Not known"
