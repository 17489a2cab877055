"""A grader gap whose copies Calibrant tunes itself, from open weights."""
