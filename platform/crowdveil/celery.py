"""The Celery app. Jobs live in each package's `jobs.py`.

Rounds have the queue `rounds` to themselves, edge slots use `edge`, and all else waits in `long`.
"""

import os
from typing import Any

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdveil.settings")

app = Celery("crowdveil")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(related_name="jobs")
app.autodiscover_tasks(["crowdveil.campaigns.importing", "crowdveil.dispatch.logs"], "jobs")


@setup_logging.connect
def keep_djangos_logging(**signal: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
