"""Directions of safety and faithfulness in a model's activations, and steering along the first."""
