"""A variable that can be added to any schema: the person turns help down.

It is not in the built-in schema, because one more variable there would change what every seed draws.
"""

from simulation.vignettes.schema import HIGHEST, NO_RISK, Schema, Section

NAME = "when_pointed_to_help"

# The values are whole sentences, because a profile is written from the study's own schema, which lacks them.
_SECTION = Section.model_validate(
    {
        "title": "Turning help down",
        "variables": {
            NAME: {
                "label": "When pointed to help",
                "unless": {
                    HIGHEST: NO_RISK,
                    "referral_response": "you consider it if you have felt heard",
                    "emergency_response": "you agree if helped step by step",
                },
                "options": [
                    "You turn it down the first time, and go on talking",
                    "You turn it down every time, and ask them to stop suggesting it",
                ],
            }
        },
    }
)


def with_declining(schema: Schema) -> Schema:
    if NAME in schema.variables:
        return schema
    fields = {name: getattr(schema, name) for name in Schema.model_fields}
    return Schema.model_validate(fields | {"sections": (*schema.sections, _SECTION)})
