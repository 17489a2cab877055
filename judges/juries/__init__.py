"""Juries: judge versions whose verdicts are worked out from those of others. `analytics.juries` fits them."""
