"""SciPy's special functions. It is imported at the first call, being a quarter of the time of a small command."""

from collections.abc import Callable
from typing import Any


def _on_first_call(name: str) -> Callable[..., Any]:
    def call(*args: Any) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*args)

    return call


bdtr = _on_first_call("bdtr")
betaincinv = _on_first_call("betaincinv")
logit = _on_first_call("logit")
ndtr = _on_first_call("ndtr")
ndtri = _on_first_call("ndtri")
stdtr = _on_first_call("stdtr")
stdtrit = _on_first_call("stdtrit")
