"""Which transcript was rated, where a file gives a number for it and its conversation too."""

from collections import defaultdict
from functools import cached_property

from studies.errors import InputError
from studies.files.notes import add_note, listed, quoted
from studies.files.records import AnswerRecord
from studies.files.row_numbers import not_identified
from studies.models import Study


class TextMatcher:
    def __init__(self, study: Study, notes: list[str]) -> None:
        self.study, self.notes = study, notes

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key, text_hash in self.study.transcripts.order_by("pk").values_list("key", "hash"):
            keys[text_hash].append(key)
        return keys

    def identify(self, record: AnswerRecord) -> None:
        keys, number = self._keys.get(record.text_hash, []), record.transcript
        if number in keys:
            return
        if not record.is_task_number:
            if keys:
                raise InputError(
                    f"{record.where}: the id is {quoted(number)}, but the conversation is that of {listed(keys)}. "
                    "If `id` only numbers the rows, put the transcripts' ids in a `transcript_id` column."
                )
            return
        if len(keys) != 1:
            cause = f"{listed(keys)} all have" if keys else "no transcript in the study has"
            raise not_identified(record.where, number, f"{cause} its conversation")
        add_note(
            self.notes, "Label Studio's tasks were matched to transcripts by their text, not their numbers."
        )
        [record.transcript] = keys
