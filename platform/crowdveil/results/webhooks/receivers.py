"""What an owner does with webhooks: add, test, send again and remove."""

from collections.abc import Collection
from datetime import timedelta
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Delivery, Webhook
from crowdveil.campaigns.outlets import PATIENCE, announce_to, this_minute
from crowdveil.core.problems import Code, Problem
from crowdveil.results.webhooks.jobs import queue_sending

MOST_WEBHOOKS = 10  # of one campaign
TEST_EVENT = "webhook.test"


def add_webhook(*, campaign: Campaign, url: str, events: Collection[str]) -> Webhook:
    from crowdveil.core import outgoing  # the web process does not wait for its library

    try:
        outgoing.check(url)
        urlsplit(url)
    except (outgoing.RefusedError, ValueError) as refusal:
        raise Problem(Code.INVALID, str(refusal), field="url") from None
    with locked(campaign):
        if campaign.webhooks.count() >= MOST_WEBHOOKS:
            raise Problem(Code.CONFLICT, f"A campaign has at most {MOST_WEBHOOKS} webhooks.")
        wanted = [event for event in Webhook.Event.values if event in events]
        webhook = campaign.webhooks.create(url=url, events=wanted)
        audit.record(f"Added {_named(webhook)}, for {', '.join(wanted)}.")
    return webhook


def remove_webhook(webhook: Webhook) -> None:
    with locked(webhook.campaign):  # so that no submission is writing to its outbox
        audit.record(f"Removed {_named(webhook)}.")
        Webhook.objects.filter(pk=webhook.pk).delete()


def send_test(webhook: Webhook) -> Delivery:
    """Sends one message ahead of any backlog, and tries it only once."""
    with locked(webhook.campaign) as campaign:
        _wake(webhook)
        delivery = announce_to(webhook, TEST_EVENT, campaign.state)
        delivery.due_at = webhook.created_at - timedelta(minutes=1)
        delivery.expires_at = delivery.occurred_at
        delivery.save(update_fields=["due_at", "expires_at"])
        audit.record(f"Tested {_named(webhook)}.")
    return delivery


def send_again(webhook: Webhook) -> int:
    """Sends at once all that has not arrived, and returns how much that is."""
    with locked(webhook.campaign):
        _wake(webhook)
        missing = webhook.deliveries.exclude(status=Delivery.Status.DELIVERED)
        now = this_minute()
        count = missing.exclude(event=TEST_EVENT).update(
            status=Delivery.Status.PENDING, due_at=now, expires_at=now + PATIENCE
        )
        audit.record(f"Sent {audit.counted('message', count)} again to {_named(webhook)}.")
    return count


def _wake(webhook: Webhook) -> None:
    stored = Webhook.objects.filter(pk=webhook.pk)
    if not stored.update(enabled=True, resting_until=timezone.now()):
        raise Problem(Code.NOT_FOUND, "This webhook has been removed.")
    transaction.on_commit(queue_sending, robust=True)


def _named(webhook: Webhook) -> str:
    """Leaves out the rest of the address, which often holds a password."""
    return f"webhook {webhook.pk} at {urlsplit(webhook.url).hostname}"
