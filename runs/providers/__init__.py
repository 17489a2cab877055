"""A package for each wire protocol."""
