"""A judge test: a few calls of the real size, which say what works before a judge is frozen or run."""
