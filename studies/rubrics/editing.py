"""Rewording one item of a rubric, leaving the rest of its YAML, comments included, as it was."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import LiteralScalarString

from studies.rubrics.parsing import source_as_read


def round_trip_yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def reword_item(source: str, position: int, *, text: str, guidance: str, anchors: dict[str, str]) -> str:
    yaml = round_trip_yaml()
    document = yaml.load(source_as_read(source))
    item = document["items"][position]
    item.fa.set_block_style()
    item["text"] = _scalar(text)
    # A new mapping, since the old one may be an alias that other items share.
    given = {key: _scalar(anchor) for key, anchor in anchors.items() if anchor}
    for name, value in {"guidance": _scalar(guidance), "anchors": given}.items():
        if value or name in item:
            item[name] = value or ("" if name == "guidance" else {})
    written = io.StringIO()
    yaml.dump(document, written)
    return written.getvalue()


def _scalar(text: str) -> Any:
    text = text.replace("\r\n", "\n")
    return LiteralScalarString(text) if "\n" in text else text
