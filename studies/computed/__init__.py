"""Figures that are computed once for a set of inputs. `cache.computed_once` is the way in."""
