"""Vignettes, cohorts and simulated patients."""
