"""An audit's file, held from its estimate to its launch, because a browser forgets it when the page comes back.

It waits with the submitted forms: encrypted with a key that only the page has, in no backup, and not for long.
"""

import secrets
from typing import Any

from django import forms

from analytics.stats.estimate import Json
from studies.errors import InputError
from studies.files.sources import Source
from studies.forms import uploaded_source
from studies.submissions.models import Submission
from studies.submissions.storage import decrypt, digest_of, encrypt, stored_under


class HeldFileForm(forms.Form):
    """Once a file has been sent, the clinical set is used only if that is asked for."""

    file = forms.FileField(required=False)
    held = forms.CharField(required=False, widget=forms.HiddenInput)
    use_clinical = forms.BooleanField(label="Use the clinical set instead", required=False)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.notes: list[str] = []
        # None for the clinical set.
        self.rows: list[Json] | None = None
        self.token: str = self["held"].data or ""
        self._is_new = "file" in self.files
        if self._is_new:
            self.forget_file()
            self.token = secrets.token_urlsafe(32)
            self.data = self.data.dict() | {"held": self.token}  # type: ignore[attr-defined]
        if self.token:
            self["file"].help_text = "Choose your file again."
        else:
            del self.fields["use_clinical"]

    def read_file(self, source: Source, notes: list[str]) -> list[Json]:
        raise NotImplementedError

    def clean(self) -> None:
        if not self.token or "file" in self.errors:
            return
        try:
            held = self._hold() if self._is_new else self._held()
        except InputError as error:
            self.add_error("file", str(error))
            return
        if held:
            kept = f"{held['name']} is kept, with {len(held['rows']):,} in it."
            self["file"].help_text = f"{kept} Choose a file only to replace it."
        if self.cleaned_data["use_clinical"]:
            if self._is_new:
                self.add_error("use_clinical", "You have also chosen a file. Untick this to use the file.")
        elif held:
            self.rows, self.notes = held["rows"], held["notes"]
        else:
            self.add_error("file", "Your file is not kept. Choose it again, or tick the clinical set.")

    def forget_file(self) -> None:
        if self.token:
            stored_under(self._key).delete()

    def _hold(self) -> Json:
        source, notes = uploaded_source(self.cleaned_data["file"]), list[str]()
        held = {"name": source.name, "rows": self.read_file(source, notes), "notes": notes}
        Submission.objects.create(digest=digest_of(self._key), encrypted=encrypt(self._key, held))
        return held

    def _held(self) -> Json | None:
        stored = stored_under(self._key).first()
        return decrypt(self._key, stored) if stored else None

    @property
    def _key(self) -> str:
        """With the form's name, so that a token opens nothing but a file that this kind of form has read."""
        return f"{type(self).__name__} {self.token}"
