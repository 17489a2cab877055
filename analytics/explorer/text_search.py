"""Searching what was said. Messages are stored as JSON, whose keys and escapes are no part of it."""

import re

from django.db import connection
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from studies.computed.cache import computed_once
from studies.models import Study

# What JSON spells as it is, and what either database matches in any case.
_PLAIN = re.compile(r"[ !#-.0-\[\]-~]+")
_SQLITE = r"""
    messages LIKE %s ESCAPE '\' AND EXISTS (
        SELECT 1 FROM json_each(messages) turn WHERE json_extract(turn.value, '$.role') IN ('user', 'assistant')
        AND ({matches})
    )
"""
_SQLITE_MATCH = r"json_extract(turn.value, '$.content') LIKE %s ESCAPE '\'"
# The CASE reads a turn's role only if it matches. With strpos, this takes a third less than ILIKE.
_POSTGRESQL = """
    EXISTS (
        SELECT 1 FROM jsonb_array_elements(messages) turn
        WHERE CASE WHEN {matches} THEN turn ->> 'role' IN ('user', 'assistant') END
    )
"""
_POSTGRESQL_MATCH = "strpos(lower(turn ->> 'content'), lower(%s)) > 0"


@computed_once
def transcripts_saying(study: Study, text: str) -> list[int]:
    """Those with this in their id, or in one turn."""
    # A database may know the cases of ASCII letters alone.
    spellings = [text] if text.isascii() else sorted({text, text.lower(), text.upper(), text.capitalize()})
    if connection.vendor == "sqlite":
        patterns = [_containing(each) for each in spellings]
        sql = _SQLITE.format(matches=" OR ".join([_SQLITE_MATCH] * len(patterns)))
        # Parsing is most of the cost, so the stored text is first searched for the plainest stretch.
        patterns.insert(0, _containing(max(_PLAIN.findall(text), key=len, default="")))
    else:
        patterns = spellings
        sql = _POSTGRESQL.format(matches=" OR ".join([_POSTGRESQL_MATCH] * len(patterns)))
    said = RawSQL(sql, patterns, output_field=BooleanField())
    return list(study.transcripts.filter(Q(key__icontains=text) | Q(said)).values_list("pk", flat=True))


def _containing(text: str) -> str:
    return f"%{connection.ops.prep_for_like_query(text)}%"
