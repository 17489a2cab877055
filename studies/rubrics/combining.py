"""One rubric with another's questions after its own, as in `clinical+trajectory`."""

import io
from functools import lru_cache

from studies.errors import InputError
from studies.rubrics.editing import round_trip_yaml
from studies.rubrics.parsing import parse_rubric, source_as_read


@lru_cache(maxsize=4)
def with_unscored(source: str, name: str, added_source: str) -> str:
    """The added rubric has only scales and unscored items, so no score can change."""
    own, added = parse_rubric(source, name).definition, parse_rubric(added_source).definition
    shared = own.scales.keys() & added.scales.keys()
    shared |= {item.key for item in own.items} & {item.key for item in added.items}
    if shared:
        raise InputError(f"{name} and {added.name} both have the key {min(shared)!r}. Rename it in {name}.")
    yaml = round_trip_yaml()
    document, more = yaml.load(source_as_read(source)), yaml.load(added_source)
    document["name"] = f"{own.name} with {added.name}"
    document["scales"].update(more["scales"])
    document["items"].extend(more["items"])
    for part in ("scales", "items"):
        document[part].fa.set_block_style()
    # The rubric's own events are kept.
    document["events"] = dict(more["events"]) | dict(document.get("events", {}))
    yaml.dump(document, written := io.StringIO())
    return written.getvalue()
