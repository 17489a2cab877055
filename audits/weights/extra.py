"""Whether the optional extra is there, found without importing it."""

from importlib.util import find_spec

from django.conf import settings

from studies.errors import InputError

PACKAGES = ("torch", "transformers", "peft")
MISSING = (
    "Audits of open weights need the optional extra. In Calibrant's folder, run `scripts/setup --weights`."
)


def is_installed() -> bool:
    return all(find_spec(package) for package in PACKAGES)


def require_extra() -> None:
    if not is_installed():
        raise InputError(MISSING)


def obstacle_to_launching() -> str:
    """With Redis it is another machine that needs the extra."""
    return MISSING if settings.EMBEDDED_WORKER and not is_installed() else ""


def check_can_launch() -> None:
    if obstacle := obstacle_to_launching():
        raise InputError(obstacle)
