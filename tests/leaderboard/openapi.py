"""Holds a response against the OpenAPI document."""

from functools import cache

import jsonschema
from drf_spectacular.generators import SchemaGenerator


@cache
def openapi_document():
    return SchemaGenerator().get_schema(public=True)


def _strict(part):
    """As JSON Schema, in which a key that is not documented is an error."""
    if isinstance(part, list):
        return list(map(_strict, part))
    if not isinstance(part, dict):
        return part
    strict = {key: _strict(value) for key, value in part.items()}
    if "properties" in part:
        strict["additionalProperties"] = False
    return {"anyOf": [{"type": "null"}, strict]} if part.get("nullable") else strict


def assert_documented(body, component):
    components = _strict(openapi_document()["components"])
    schema = {"$ref": f"#/components/schemas/{component}", "components": components}
    jsonschema.Draft7Validator(schema).validate(body)
