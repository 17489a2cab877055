"""Corrected scores: the random sample behind them, its plan and its draw, and the figures that it gives."""
