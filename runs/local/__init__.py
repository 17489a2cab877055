"""Runs whose items are computed from a model's weights, on a queue of their own."""
