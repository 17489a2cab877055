"""The options that a file says were ticked, where they are listed in one value."""

import json
import re
from contextlib import suppress

from studies.files.cells import cell_text
from studies.files.options import Options
from studies.files.value_mapping import loosen_answer

_NOTHING = "none"


def listed_in(text: str, options: Options) -> list[str]:
    """From `a; b`, `a|b`, `a, b`, a JSON list, or Label Studio's `{"choices": [...]}`."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        value = value.get("choices") if isinstance(value, dict) else value
        if isinstance(value, list):
            return [cell_text(each) for each in value]
    if options.by_name.matches(text):
        return [text]
    if loosen_answer(text) == _NOTHING:
        return []
    # An option's own name may hold a comma.
    return [
        name.strip()
        for part in re.split(r"[;|\n]", text)
        for name in ([part] if options.by_name.matches(part) else part.split(","))
        if name.strip()
    ]
