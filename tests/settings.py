"""The real settings, in a throwaway folder. `DATABASE_URL` runs the tests on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["DATA_DIR"] = tempfile.mkdtemp(prefix="crowdveil-tests-")
os.environ["TILE_URL"] = os.environ["OVERPASS_URL"] = ""
os.environ["PUSH_SERVICES"] = "https://push.invalid"  # never a real one
os.environ["OMP_NUM_THREADS"] = "1"  # each core already has a process of tests
os.environ.pop("PUBLIC_URL", None)
atexit.register(shutil.rmtree, os.environ["DATA_DIR"], ignore_errors=True)

from crowdveil.settings import *  # noqa: E402, F403
from crowdveil.settings import CELERY_BROKER_TRANSPORT_OPTIONS, DATA_DIR, DATABASES  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, not memory, so that threads and live servers each get their own connection.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

CELERY_BROKER_TRANSPORT_OPTIONS["global_keyprefix"] = "crowdveil-tests:"  # for Redis
RATE_LIMITS_REDIS_URL = ""  # or one test's requests would count against the next
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would index the static files again
