"""The import path that version 1 offered. The code is in `simulation`."""
