"""Submitted forms: one that is sent twice is acted on once, and one that meets an expired login is not lost."""
