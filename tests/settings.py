import atexit
import os
import shutil
import sys
import tempfile

# The tests start many processes, and each would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

os.environ["CALIBRANT_HOME"] = tempfile.mkdtemp(prefix="calibrant-tests-")
atexit.register(shutil.rmtree, os.environ["CALIBRANT_HOME"], ignore_errors=True)

from calibrant.settings import *  # noqa: E402, F403
from calibrant.settings import DATABASES, HOME  # noqa: E402

WEIGHTS_IN_THIS_PROCESS = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each new test client lists every static file. The tests of separate processes use the real setting.
WHITENOISE_AUTOREFRESH = True
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in use, so that workers and the live server have connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    # From scripts/with-services. A short query costs a quarter less by this than by TCP, which other processes use.
    DATABASES["default"]["HOST"] = os.environ.get("CALIBRANT_TEST_SOCKET", DATABASES["default"]["HOST"])
    # No statistics describe rows that a test has just made, so the planner expects one and nests loop in loop.
    # The penalty on the loops that remain would set off the JIT compiler.
    DATABASES["default"].setdefault("OPTIONS", {})["options"] = "-c enable_nestloop=off -c jit=off"
