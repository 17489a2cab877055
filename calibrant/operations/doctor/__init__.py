"""Checks of an installation. Each finding of a fault says what to fix."""
