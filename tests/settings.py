import atexit
import os
import shutil
import tempfile

os.environ["CALIBRANT_HOME"] = tempfile.mkdtemp(prefix="calibrant-tests-")
atexit.register(shutil.rmtree, os.environ["CALIBRANT_HOME"], ignore_errors=True)

from calibrant.settings import *  # noqa: E402, F403
from calibrant.settings import DATABASES, HOME  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in use, so that workers and the live server have connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
