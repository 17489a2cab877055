"""Which endpoint has been sent which protected vignette."""

from collections.abc import Iterable

from runs.models import Endpoint
from simulation.models import VignetteExposure


def record_exposures(
    vignette_ids: Iterable[int], endpoint: Endpoint, model: str, role: VignetteExposure.Role
) -> None:
    """Call it before sending, so that a crash can make the log overstate but never understate."""
    exposures = [
        VignetteExposure(vignette_id=pk, base_url=endpoint.base_url, model=model, role=role)
        for pk in sorted(set(vignette_ids))
    ]
    VignetteExposure.objects.bulk_create(exposures, ignore_conflicts=True, batch_size=500)
