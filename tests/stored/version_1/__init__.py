"""Synthetic studies as version 1 left them, and what it said of them. `make.py` made the files."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
DATABASE, REPORTS, RECORDED = FOLDER / "database.xz", FOLDER / "reports.tar.xz", FOLDER / "recorded.json.xz"
