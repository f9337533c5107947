"""The Celery app. `CELERY_IMPORTS`, in the settings, lists the modules that hold its jobs.

Rounds have the queue `rounds` to themselves, edge slots use `edge`, mail uses `mail`, Web Push uses
`push`, webhooks use `webhooks`, and all else waits in `long`.
"""

import logging
import os
import time
from collections.abc import Callable
from functools import partial
from queue import Queue
from threading import Thread
from typing import Any, NoReturn

from celery import Celery
from celery.signals import setup_logging
from kombu.exceptions import OperationalError

MOST_UNSENT = 1000
RETRY_SECONDS = 2

logger = logging.getLogger(__name__)


class App(Celery):
    """Celery, able to leave the sending to a thread so that no request waits for the broker."""

    unsent: Queue[Callable[[], Any]] | None = None

    def send_in_background(self) -> None:
        """Starts that thread.

        From then on, queuing a job returns at once, or raises `queue.Full`.
        """
        self.unsent = Queue(MOST_UNSENT)
        Thread(target=_keep_sending, args=[self.unsent], daemon=True).start()

    def send_task(self, *args: Any, **options: Any) -> Any:
        send = partial(super().send_task, *args, **options)
        return send() if self.unsent is None else self.unsent.put_nowait(send)


def _keep_sending(unsent: Queue[Callable[[], Any]]) -> NoReturn:
    while True:
        send = unsent.get()
        while not _try_to(send):
            time.sleep(RETRY_SECONDS)


def _try_to(send: Callable[[], Any]) -> bool:
    """Returns False if it is worth trying again."""
    try:
        send()
    except Exception as error:
        from redis import RedisError  # slow to load, and not every installation uses it

        if isinstance(error, OperationalError | RedisError | OSError):
            logger.warning("The broker did not take a message: %s", error)
            return False
        logger.exception("A message could not be sent")
    return True


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdveil.settings")

app = App("crowdveil")
app.config_from_object("django.conf:settings", namespace="CELERY")


@setup_logging.connect
def keep_djangos_logging(**signal: Any) -> None:
    """Does nothing, since Celery leaves logging alone when this signal has a receiver."""
