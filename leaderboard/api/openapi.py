"""Describes pydantic models in OpenAPI 3.0, which partners' clients are generated from. Pydantic writes 3.1."""

from typing import Any

from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ResolvedComponent, safe_ref
from pydantic.json_schema import GenerateJsonSchema

from analytics.stats.estimate import Json


def component_name(class_name: str) -> str:
    """These affixes only tell a class from the database model of the same name."""
    return class_name.removeprefix("Published").removesuffix("Response")


class OpenApi30(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return super().normalize_name(component_name(name))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """A response has every key, whether or not its field has a default."""
        return True

    def default_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"]) | {"nullable": True}

    def float_schema(self, schema: Any) -> Json:
        return super().float_schema(schema) | {"format": "double"}

    def union_schema(self, schema: Any) -> Json:
        union, number = super().union_schema(schema), {"type": "number", "format": "double"}
        return number if union.get("anyOf") == [{"type": "integer"}, number] else union

    def literal_schema(self, schema: Any) -> Json:
        return {"type": "string", "enum": list(schema["expected"])}


def _component(schema: Json) -> Json:
    # In 3.0, whatever is beside a `$ref` is ignored.
    properties = {name: safe_ref(part) for name, part in schema["properties"].items()}
    return {key: value for key, value in schema.items() if key != "title"} | {"properties": properties}


class PydanticComponents(OpenApiSerializerExtension):
    target_class = "pydantic.BaseModel"
    match_subclasses = True
    priority = 1  # ahead of drf-spectacular's own

    def get_name(self, auto_schema: Any, direction: Any) -> str:
        return component_name(self.target.__name__)

    def get_identity(self, auto_schema: Any, direction: Any) -> str:
        return self.get_name(auto_schema, direction)

    def map_serializer(self, auto_schema: Any, direction: Any) -> Json:
        schema = self.target.model_json_schema(
            ref_template="#/components/schemas/{model}", schema_generator=OpenApi30, mode="serialization"
        )
        for name, part in schema.pop("$defs", {}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, _component(part), name)
            auto_schema.registry.register_on_missing(component)
        return _component(schema)
