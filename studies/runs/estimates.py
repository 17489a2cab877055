"""Moved to `runs.estimates`."""

from runs.estimates import CHARACTERS_PER_TOKEN, dollars, estimate, no_price, tokens_in
from runs.estimates import CostEstimate as Estimate
from runs.estimates import PlannedCalls as Planned

__all__ = ["CHARACTERS_PER_TOKEN", "Estimate", "Planned", "dollars", "estimate", "no_price", "tokens_in"]
