"""The pages for judges, their runs and their verdicts."""
