"""Joins forms to the functions behind them, which refuse by raising."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.forms import BaseForm, ClearableFileInput, FileField
from django.http import HttpRequest, QueryDict

from studies.activity.models import Action
from studies.activity.recording import describe_request
from studies.errors import InputError, Refusal
from studies.files.sources import Source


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


class ManyFilesInput(ClearableFileInput):
    allow_multiple_selected = True


class SourcesField(FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Source]:
        clean_one = super().clean
        return [uploaded_source(clean_one(file, initial)) for file in data or [None]]
