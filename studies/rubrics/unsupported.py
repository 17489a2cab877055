"""The refusal of whatever cannot take answers turn by turn."""

from studies.errors import InputError


class TurnsUnsupported(InputError):
    def __init__(self) -> None:
        super().__init__("This part of Calibrant cannot yet be used with a rubric that has per-turn items.")
