"""The site: settings, URLs, the Celery app, the command line, the dashboard and the demo."""

import os

# The matrices here are small, and on a busy machine BLAS's threads wait for each other longer than they work.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# `verify` expects the same wording from the same number, so each release needs its own.
__version__ = "0.2.0"
