"""The real settings, but with a schema and Redis keys of the demo's own."""

from crowdveil.settings import *  # noqa: F403
from crowdveil.settings import CELERY_BROKER_TRANSPORT_OPTIONS, DATA_DIR, DATABASES, REDIS_URL

DEMO_SCHEMA = "crowdveil_demo"

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["NAME"] = DATA_DIR / "crowdveil.sqlite3"
else:
    DATABASES["default"].setdefault("OPTIONS", {})["options"] = f"-c search_path={DEMO_SCHEMA}"
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS["global_keyprefix"] = "crowdveil-demo:"

# Browsers share cookies between ports, so these would sign the publisher out of a real server.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "demo-session", "demo-csrf"
