"""Other people's data, read in place from the folder beside the checkout."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("CALIBRANT_SHARED", CHECKOUT.parent / "shared")) / "data"
NO_SHARED_DATA = "needs ../shared/data"

needs_shared = pytest.mark.skipif(not DATA.is_dir(), reason=NO_SHARED_DATA)
