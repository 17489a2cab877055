"""Raters' saves while an admin and the public do their worst."""
