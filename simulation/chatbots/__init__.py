"""Chatbots behind their own HTTP APIs: defining one, and testing it."""
