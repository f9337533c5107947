"""Django's and Celery's settings, read from the environment. docs/deployment.md lists them."""

import re
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from csp.constants import NONE, SELF

from crowdveil.core.data_folder import data_folder, stored_secret
from crowdveil.core.logging import logging_config
from crowdveil.core.osrm_url import osrm_urls

env = environ.Env()

DATA_DIR = data_folder()
SECRET_KEY = env.str("SECRET_KEY", "") or stored_secret(DATA_DIR / "secret-key")
DEBUG = False

# Addresses

PUBLIC_URL = env.str("PUBLIC_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ValueError(f"PUBLIC_URL must look like https://survey.example.org, not {PUBLIC_URL}")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("ALLOWED_HOSTS", default=[])]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600

METRICS_TOKEN = env.str("METRICS_TOKEN", "")
TILE_URL = env.str("TILE_URL", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
TILE_ATTRIBUTION = env.str("TILE_ATTRIBUTION", "© OpenStreetMap contributors")
OVERPASS_URL = env.str("OVERPASS_URL", "https://overpass-api.de/api/interpreter")
OSRM_URL = osrm_urls()  # by mode
EDGE_BACKBONE = env.str("EDGE_BACKBONE", "")  # empty for the usual one, from the model hub
OUTBOUND_ALLOW = env.list("OUTBOUND_ALLOW", default=[])
_browsers_push_services = [
    "https://fcm.googleapis.com",
    "https://jmt[0-9][0-9].google.com",  # which some builds of Chrome use
    "https://*.push.apple.com",
    "https://*.push.services.mozilla.com",
    "https://*.notify.windows.com",
]
PUSH_SERVICES = [
    service.strip(" /").lower()
    for service in env.list("PUSH_SERVICES", default=_browsers_push_services)
]

# The project

ROOT_URLCONF = "crowdveil.urls"
INSTALLED_APPS = [
    "crowdveil.dashboard",
    "crowdveil.accounts",
    "crowdveil.campaigns",
    "crowdveil.dispatch",  # for its migrations
    "crowdveil.edge",
    "workers_app",
    "unfold.apps.BasicAppConfig",
    "leaflet",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "crowdveil.operations.probes.ProbeMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "crowdveil.core.http.content_policy.ContentPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "crowdveil.core.http.body_limits.BodyLimitMiddleware",  # before the next, which reads forms
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "crowdveil.dashboard.pages.second_factor.SecondStepMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
FORM_RENDERER = "crowdveil.dashboard.forms.Renderer"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en-gb"

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(env.str("DATABASE_URL"))
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "crowdveil.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Only the mode, the timeout and WAL together keep concurrent writers from failing on a lock.
    # The last two pragmas leave checkpoints to crowdveil.core.db.write_ahead_log, which says why.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON;"
        " PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit=0",
    }
else:
    # The threshold has PostgreSQL keep the plans of crowdveil.core.db.sql, and no others.
    _given = DATABASES["default"].get("OPTIONS", {})
    _threshold = 0 if env.bool("PREPARED_STATEMENTS", default=True) else None
    _ours = {"connect_timeout": 5, "prepare_threshold": _threshold}
    DATABASES["default"]["OPTIONS"] = _ours | _given
    # A pooler would lose such a cursor between transactions. Exports read in batches instead.
    DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = True

MEDIA_ROOT = DATA_DIR / "files"  # has no URL: views hand out a file to those who may see it
STORAGES = {
    "default": {
        "BACKEND": env.str("STORAGE_BACKEND", "crowdveil.core.storage.DurableStorage"),
        "OPTIONS": env.json("STORAGE_OPTIONS", default={}),
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
CAMPAIGN_STORAGE_MB = env.int("CAMPAIGN_STORAGE_MB", default=20_000)
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # straight from the packages, with no collectstatic step
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

# django-environ would read `smtps` as STARTTLS, whereas it means TLS from the first byte.
_mail_url = re.sub(r"(?i)^smtps:", "smtp+ssl:", env.str("EMAIL_URL", ""))
HAS_MAIL = bool(_mail_url)
vars().update(env.email_url_config(_mail_url or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", f"crowdveil@{_public.hostname or 'localhost'}")

# Publishers' logins. Failures are counted by user name, because no address is ever stored.

LOGIN_URL = LOGOUT_REDIRECT_URL = "dashboard:login"
LOGIN_REDIRECT_URL = "dashboard:home"
SESSION_ENGINE = "crowdveil.accounts.sessions"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_CLIENT_IP_CALLABLE = "crowdveil.core.logging.no_address"
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["username", "csrfmiddlewaretoken", "next"]
AXES_LOCKOUT_TEMPLATE = "dashboard/accounts/locked.html"
OTP_TOTP_ISSUER = "Crowdveil"
SILENCED_SYSTEM_CHECKS = [
    "axes.W006",  # it asks for lockouts by address
    "security.W005",  # these two would force HTTPS on the operator's other host names
    "security.W021",
]

_tile_host = re.findall(r"^https?://[^/]+", TILE_URL.replace("{s}", "*"))
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:", "blob:", *_tile_host],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# The REST API. Every view names its own authentication, so one that forgets is closed.

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["crowdveil.core.http.parsers.JSONParser"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "crowdveil.core.http.problem_documents.handle_exception",
    "UNICODE_JSON": False,  # so that even half a surrogate pair can be named in an error
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "NUM_PROXIES": env.int("NUM_PROXIES", default=int(_public.scheme == "https")),
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Crowdveil API",
    "DESCRIPTION": "Phones use a device token under /phone/; publishers use an API key.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "DEFAULT_GENERATOR_CLASS": "crowdveil.core.http.schema_generator.SchemaGenerator",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "ENUM_NAME_OVERRIDES": {
        "CampaignState": "crowdveil.campaigns.models.Campaign.State",
        "TaskState": "crowdveil.campaigns.models.Task.State",
        "ReadingState": "crowdveil.campaigns.models.Reading.State",
        "OfferState": "crowdveil.campaigns.offers.states.OfferState",
        "BookingState": "crowdveil.campaigns.models.Booking.State",
        "Privacy": "crowdveil.campaigns.models.Privacy",
        "FlagKind": "crowdveil.campaigns.readings.evidence.flags.Kind",
        "CodeAction": ["make", "replace", "remove"],
    },
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "crowdveil.core.http.schema.describe_problems",
        "crowdveil.core.http.schema.describe_safe_writes",
        "crowdveil.core.http.schema.describe_local_times",
    ],
}

# Celery. The database is the truth and a message only a nudge, so no results are kept.

REDIS_URL = env.str("REDIS_URL", "")
RATE_LIMITS_REDIS_URL = REDIS_URL
BROKER_DIR = DATA_DIR / "broker"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {}
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    if (_redis := urlsplit(REDIS_URL)).scheme == "rediss":
        # kombu checks nothing unless asked, and any option in the address hides Celery's settings.
        _checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
        _query = urlencode(_checks | dict(parse_qsl(_redis.query)))
        CELERY_BROKER_URL = _redis._replace(query=_query).geturl()
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        # No sender waits long for a Redis that is down or frozen. Celery's workers keep trying.
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        # A worker whose acknowledgement fails to reach Redis would never ask for another job.
        "ack_emulation": False,
    }
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
else:
    CELERY_BROKER_URL = "folder://localhost"
    CELERY_BROKER_TRANSPORT = "crowdveil.core.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(BROKER_DIR), "polling_interval": 0.05}
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # or it would take only one job at each look
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # keeps no file
CELERY_IMPORTS = [
    "crowdveil.accounts.passwords",
    "crowdveil.campaigns.erasure.campaigns",
    "crowdveil.campaigns.erasure.files",
    "crowdveil.campaigns.scrubbing",
    "crowdveil.campaigns.team",
    "crowdveil.dispatch.jobs",
    "crowdveil.edge.jobs",
    "crowdveil.operations.jobs",
    "crowdveil.push.jobs",
    "crowdveil.results.public.jobs",
    "crowdveil.results.webhooks.jobs",
]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "long"
CELERY_TASK_ROUTES = {
    "crowdveil.*.mail_*": {"queue": "mail"},
    "crowdveil.dispatch.jobs.purge*": {"queue": "long"},
    "crowdveil.dispatch.*": {"queue": "rounds"},
    "crowdveil.edge.*": {"queue": "edge"},
    "crowdveil.push.jobs.tick": {"queue": "rounds"},
    "crowdveil.push.*": {"queue": "push"},
    "crowdveil.results.webhooks.jobs.tick": {"queue": "rounds"},
    "crowdveil.results.webhooks.jobs.send_webhooks": {"queue": "webhooks"},
}
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # none is acknowledged late
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 3600  # a worker for rounds compiles the planner as it starts
TICK_SECONDS = 5.0  # how often the schedule looks for campaigns whose round is due

LOGGING = logging_config(env.str("LOG_LEVEL", "WARNING"))
