"""Empties the outbox.

Each webhook has its own few connections, so one that hangs delays no other. Only the requests run
in threads: this thread alone uses the database.
"""

import logging
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from crowdveil.campaigns.models import Delivery, Webhook
from crowdveil.campaigns.outlets import PATIENCE, this_minute
from crowdveil.results.webhooks import messages

if TYPE_CHECKING:  # the web process queues the sending, and does not wait for its library
    from crowdveil.core.outgoing import Reply

Status = Delivery.Status
CONNECTIONS = 8  # to one webhook at once
CROWD = 128  # requests under way, beyond which each webhook gets only one
MOST_THREADS = 1024
TIMEOUT_SECONDS = 15
LEASE = timedelta(seconds=30)  # longer than a request can take
LOOK_SECONDS = 0.25  # how soon new deliveries are seen while others are under way
FIRST_WAIT, GROWTH, LONGEST_WAIT = timedelta(seconds=5), 1.3, timedelta(hours=1)
DEAD_AFTER = 1000  # failures in a row. From then on, one delivery at a time tries for them all.
LOG_KEPT = timedelta(days=7)
GONE, OVERLOADED = 410, (429, 503)

log = logging.getLogger(__name__)


def due(within: float = 0) -> QuerySet[Webhook]:
    """Selects the webhooks that have something to be sent now, or within so many seconds."""
    soon = timezone.now() + timedelta(seconds=within)
    waiting = Delivery.objects.filter(webhook=OuterRef("pk"), due_at__lte=soon)
    return Webhook.objects.filter(Exists(waiting), enabled=True, resting_until__lte=soon)


def send_due(within: float = 0) -> None:
    """Returns when nothing is under way, or falls due within so many seconds."""
    sending: dict[Future[Reply], Delivery] = {}
    with ThreadPoolExecutor(MOST_THREADS) as threads:
        while True:
            busy = Counter(delivery.webhook_id for delivery in sending.values())
            for webhook in due():
                is_limited = webhook.failures >= DEAD_AFTER or len(sending) >= CROWD
                free = (1 if is_limited else CONNECTIONS) - busy[webhook.pk]
                for delivery in _take(webhook, free) if free > 0 else ():
                    sending[threads.submit(_post, delivery)] = delivery
            if sending:
                for request in wait(sending, LOOK_SECONDS, FIRST_COMPLETED).done:
                    _settle(sending.pop(request), request)
            elif due(within).exists():
                time.sleep(LOOK_SECONDS)
            else:
                return


@transaction.atomic
def _take(webhook: Webhook, count: int) -> list[Delivery]:
    """Takes retries first, so that no backlog delays them. If this process dies, they fall due."""
    now = timezone.now()
    waiting = webhook.deliveries.filter(due_at__lte=now).order_by("due_at")
    waiting = waiting.select_for_update(skip_locked=True)
    # The bound spares the database a walk through the backlog.
    retries = waiting.filter(attempts__gt=0, due_at__gt=now - LEASE)
    taken = list(retries[:count])
    taken += waiting.exclude(pk__in=[one.pk for one in taken])[: count - len(taken)]
    Delivery.objects.filter(pk__in=[one.pk for one in taken]).update(
        due_at=now + LEASE, attempts=F("attempts") + 1, tried_at=this_minute()
    )
    return taken


def _post(delivery: Delivery) -> "Reply":
    from crowdveil.core import outgoing

    content = messages.body(delivery)
    headers = messages.headers(delivery, content)
    return outgoing.request(
        "POST", delivery.webhook.url, seconds=TIMEOUT_SECONDS, headers=headers, content=content
    )


def _settle(delivery: Delivery, request: Future["Reply"]) -> None:
    from crowdveil.core.outgoing import OutgoingError

    try:
        reply = request.result()
    except OutgoingError as error:
        _put_off(delivery, str(error))
        return
    except Exception:  # or one webhook could stop the sender for all
        log.exception("A webhook was not sent")
        _put_off(delivery, "The request failed. The server's log has the cause.")
        return
    outcome, webhook = f"Answered {reply.status}.", Webhook.objects.filter(pk=delivery.webhook_id)
    if reply.ok:
        delivered = Delivery.objects.filter(pk=delivery.pk)
        delivered.update(status=Status.DELIVERED, due_at=None, outcome=outcome)
        webhook.filter(failures__gt=0).update(failures=0)
        return
    _put_off(delivery, outcome)
    retry_after = reply.headers.get("Retry-After", "")
    if reply.status == GONE:
        webhook.update(enabled=False)
    elif reply.status in OVERLOADED and retry_after.isdecimal() and len(retry_after) < 10:
        rest = min(timedelta(seconds=int(retry_after)), LONGEST_WAIT)
        webhook.update(resting_until=timezone.now() + rest)


def _put_off(delivery: Delivery, outcome: str) -> None:
    now, webhook = timezone.now(), delivery.webhook
    pending = Delivery.objects.filter(pk=delivery.pk, status=Status.PENDING)
    if now < delivery.expires_at:
        pending.update(due_at=now + wait_after(delivery.attempts), outcome=outcome[:300])
    else:
        pending.update(status=Status.FAILED, due_at=None, outcome=outcome[:300])
    stored = Webhook.objects.filter(pk=webhook.pk)
    stored.update(failures=F("failures") + 1)
    if webhook.failures >= DEAD_AFTER:
        stored.update(resting_until=now + wait_after(webhook.failures - DEAD_AFTER))


def wait_after(earlier_failures: int) -> timedelta:
    return min(FIRST_WAIT * GROWTH ** min(earlier_failures, 50), LONGEST_WAIT)


def tidy_log() -> None:
    """Gives up what waited in vain behind a dead receiver, and deletes what is old."""
    now = timezone.now()
    dead = Q(webhook__failures__gte=DEAD_AFTER) | Q(webhook__enabled=False)
    overdue = Delivery.objects.filter(dead, status=Status.PENDING, expires_at__lt=now)
    overdue.update(status=Status.FAILED, due_at=None)
    Delivery.objects.filter(due_at=None, expires_at__lt=now + PATIENCE - LOG_KEPT).delete()
