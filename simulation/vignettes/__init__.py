"""Vignettes: their schema, generating and importing them, and drawing a cohort."""
