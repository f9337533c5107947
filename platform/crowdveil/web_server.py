"""gunicorn's settings: `gunicorn --config python:crowdveil.web_server`."""

import os

from crowdveil.logs import logging_config

wsgi_app = "crowdveil.wsgi"
workers = int(os.environ.get("WEB_CONCURRENCY", min(os.cpu_count() or 1, 8)))
threads = 4  # so that a slow upload or a long export keeps no poll waiting
preload_app = True
graceful_timeout = 10
control_socket_disable = True
logconfig_dict = logging_config(os.environ.get("LOG_LEVEL", "WARNING"))
