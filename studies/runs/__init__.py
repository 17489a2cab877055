"""The import paths that version 1 offered to authors of jobs. The code is in `runs`."""
