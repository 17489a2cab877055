"""The refusal of whatever cannot take answers turn by turn."""

from studies.errors import InputError


class TurnsUnsupported(InputError):
    def __init__(self, what: str = "This part of Calibrant") -> None:
        super().__init__(f"{what} cannot yet be used with a rubric that has per-turn items.")
