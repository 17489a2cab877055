"""The start page, a study's overview, and its people."""
