"""The answers in an upload that the rubric does not know, for its preview to ask about them all at once."""

from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from calibrant.uploads.importing import ImportOptions
from studies.errors import InputError
from studies.files.answer_reading import AnswerReader, UnknownAnswer
from studies.files.answers import read_rows
from studies.files.cells import storable
from studies.files.column_mapping import ColumnMapping
from studies.files.preview import EXAMPLE_CHARACTERS, FILES
from studies.files.redcap_dictionary import dictionary_among
from studies.files.sources import Source
from studies.files.survey_codes import Codes
from studies.files.value_mapping import ValueMapping
from studies.files.vocabulary import Vocabulary
from studies.rubrics.rubric import Cell, Rubric

ROWS = 5_000
MOST_VALUES = 200


class _Collector(AnswerReader):
    def __init__(self, rubric: Rubric, values: ValueMapping) -> None:
        super().__init__(rubric, values)
        self.found: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)

    def read(self, cell: Cell, text: str, where: str, codes: Codes | None = None) -> str:
        try:
            answer = super().read(cell, text, where, codes)
        except UnknownAnswer:
            answer = None
        # A survey tool numbers each question's choices apart.
        name, shown = cell.item.key if codes else self.scope_names(cell)[-1], storable(" ".join(text.split()))
        if len(shown) <= EXAMPLE_CHARACTERS and (answer is None or shown not in self.found[name]):
            label = storable((codes and codes.label(text)) or "")[:EXAMPLE_CHARACTERS]
            self.found[name][shown] = {
                "value": f"{name}:{shown}",
                "cell": cell.key,
                "label": label,
                "as": answer,
            }
        return answer or ""


def values_to_map(rubric: Rubric, sources: list[Source], options: ImportOptions) -> list[dict[str, Any]]:
    """With the known values beside them: if 4 is unknown on a scale of 0 to 3, then 1, 2 and 3 are misread too."""
    mapping = ColumnMapping(options.columns, options.speakers, options.values)
    vocabulary = Vocabulary(rubric)
    vocabulary.answers = collector = _Collector(rubric, mapping.values)
    # The check of the files reports any other fault.
    with suppress(InputError):
        dictionary = dictionary_among(sources)
        for source in sources[:FILES]:
            deque(
                islice(read_rows(replace(source, mapping=mapping), vocabulary, dictionary, []), ROWS),
                maxlen=0,
            )
    groups = (
        group for group in collector.found.values() if any(each["as"] is None for each in group.values())
    )
    return [group[text] for group in groups for text in sorted(group)][:MOST_VALUES]
