"""Listing and unlisting transcripts."""
