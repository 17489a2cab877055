"""A computation's arguments: what tells one set from another, and copies that bring nothing else with them."""

import hashlib
from dataclasses import fields, is_dataclass, replace
from datetime import date, timedelta
from enum import Enum
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Model
from pydantic import BaseModel

from studies.computed.watched import IGNORED_COLUMNS

_PLAIN = (type(None), bool, int, float, str, bytes, date, timedelta, UUID, Enum, np.generic)


def digest_of(value: object) -> bytes:
    return hashlib.sha256(repr(_described(value)).encode()).digest()


def without_relations(value: Any) -> Any:
    """A row may have loaded others long ago. Its copy reads them again, which also shows them to be inputs."""
    if isinstance(value, Model):
        columns = _columns(value)
        return type(value).from_db(value._state.db, list(columns), list(columns.values()))
    if type(value) in (list, tuple):
        return type(value)(map(without_relations, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(without_relations, value))
    if type(value) is dict:
        return {key: without_relations(each) for key, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{f.name: without_relations(getattr(value, f.name)) for f in fields(value) if f.init}
        )
    return value


def _columns(row: Model) -> dict[str, Any]:
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def _described(value: Any) -> object:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, Model):
        # By its values and not its id, since it may have been read before the last change.
        ignored = IGNORED_COLUMNS.get(value._meta.db_table, ())
        return value._meta.label, [
            _described(v) for name, v in _columns(value).items() if name not in ignored
        ]
    if isinstance(value, list | tuple):
        return [_described(each) for each in value]
    if isinstance(value, set | frozenset):
        return "set", sorted(repr(_described(each)) for each in value)
    if isinstance(value, dict):
        return "dict", _described(list(value.items()))
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, BaseModel):
        return type(value), _described(list(value))
    if is_dataclass(value):
        return type(value), [_described(getattr(value, field.name)) for field in fields(value)]
    raise TypeError(f"A {type(value).__name__} cannot be an argument of a figure that is computed once.")
