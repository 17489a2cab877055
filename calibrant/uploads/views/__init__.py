"""The data page, and an upload's preview and progress."""
