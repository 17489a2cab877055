"""When things happen in a conversation: results from the per-turn items that a rubric names under `events`."""
