"""Moved to `runs.endpoints`."""

from runs.endpoints import define_endpoint, describe_model, endpoints_at, served_model, set_limits

__all__ = ["define_endpoint", "describe_model", "endpoints_at", "served_model", "set_limits"]
