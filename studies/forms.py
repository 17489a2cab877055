"""Joins forms to the functions behind them, which refuse by raising."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.forms import (
    BaseForm,
    CharField,
    ChoiceField,
    ClearableFileInput,
    FileField,
    Textarea,
    ValidationError,
)
from django.http import HttpRequest, QueryDict

from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.errors import InputError, Refusal
from studies.files.sources import Source
from studies.files.value_mapping import read_pairs

# What spreadsheets save as CSV in each part of the world. A command takes any name that Python knows.
ENCODINGS = {
    "": "Detect it",
    "utf-8": "Unicode (UTF-8)",
    "utf-16-le": "Unicode (UTF-16 LE)",
    "windows-1256": "Arabic (Windows-1256)",
    "windows-1257": "Baltic (Windows-1257)",
    "windows-1250": "Central European (Windows-1250)",
    "gb18030": "Chinese, simplified (GBK, GB18030)",
    "cp950": "Chinese, traditional (Big5)",
    "windows-1251": "Cyrillic (Windows-1251)",
    "windows-1253": "Greek (Windows-1253)",
    "windows-1255": "Hebrew (Windows-1255)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "cp874": "Thai (Windows-874)",
    "windows-1254": "Turkish (Windows-1254)",
    "windows-1258": "Vietnamese (Windows-1258)",
    "windows-1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac OS Roman)",
}


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_shown_on(target: BaseForm | HttpRequest) -> Iterator[None]:
    """Shows a refusal on the form, or as a message on the next page."""
    try:
        yield
    except (InputError, Refusal) as error:
        describe_request(action=Action.REFUSED)
        if isinstance(target, BaseForm):
            target.add_error(None, str(error))
        else:
            messages.error(target, str(error))


def uploaded_source(file: UploadedFile) -> Source:
    name = file.name or "upload"
    if isinstance(file, TemporaryUploadedFile):
        return Source.from_path(file.temporary_file_path(), name)
    return Source.from_bytes(name, file.read())


def encoding_field() -> ChoiceField:
    return ChoiceField(
        label="Encoding",
        choices=ENCODINGS,
        required=False,
        help_text="For a text file that is refused, or whose letters look wrong.",
    )


class ManyFilesInput(ClearableFileInput):
    allow_multiple_selected = True


class SourcesField(FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Source]:
        clean_one = super().clean
        return [uploaded_source(clean_one(file, initial)) for file in data or [None]]


class PairsField(CharField):
    """What a repeated flag such as `--value FROM=TO` gives to a command, with a pair on each line."""

    def __init__(self, label: str, help_text: str) -> None:
        widget = Textarea({"rows": 3, "spellcheck": "false"})
        super().__init__(label=label, help_text=help_text, widget=widget, required=False, max_length=100_000)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map("=".join, value.items())) if isinstance(value, dict) else value

    def clean(self, value: Any) -> dict[str, str]:
        try:
            return read_pairs(filter(str.strip, super().clean(value).splitlines()), "Each line")
        except InputError as error:
            raise ValidationError(str(error)) from None
