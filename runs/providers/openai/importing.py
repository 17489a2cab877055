"""Imports `openai` without the hundreds of typed models that `Client` never uses, which take most of the time."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

# Each imports every model inside it, though `openai` itself needs only a few of their modules.
_PACKAGES = ("openai.types", "openai.types.responses")


def import_openai() -> None:
    """Call it before other threads may use `openai`. Whatever needs the models later imports them as usual."""
    if "openai" in sys.modules:
        return
    try:
        _import_past_packages()
    except Exception:
        # This release of the library needs them after all. Any other fault comes again from the plain import.
        for name in [name for name in sys.modules if name.partition(".")[0] == "openai"]:
            del sys.modules[name]
        import_module("openai")


def _import_past_packages() -> None:
    spec = find_spec("openai")
    if spec is None or spec.origin is None:
        raise ImportError("openai")
    for name in _PACKAGES:
        sys.modules[name] = empty = ModuleType(name)
        empty.__path__ = [str(Path(spec.origin).parent.joinpath(*name.split(".")[1:]))]
    vars(import_module("openai")).pop("types", None)
    for name in _PACKAGES:
        del sys.modules[name]
