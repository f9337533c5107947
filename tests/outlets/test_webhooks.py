"""Webhooks, against a receiver on loopback that verifies with the specification's own library."""

import json
import threading
from datetime import timedelta

import pytest
import standardwebhooks
from django.db import transaction
from django.utils import timezone

from crowdveil.campaigns.models import Delivery, Webhook
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.workers.enrolment import erase
from crowdveil.celery import app
from crowdveil.results.webhooks import jobs, sending
from tests.dashboard.people import faults
from tests.dashboard.tabs import tab
from tests.support.factories import advance, jpeg, make_reading, make_task, make_worker
from tests.support.stand_ins import stand_in


@pytest.fixture
def receiver(settings):
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    with stand_in(lambda call: call.reply(b"Private words", call.server.status)) as server:
        server.status = 200
        yield server


def add(owner, receiver, events=Webhook.Event.values):
    answer = owner.api("post", "webhooks", {"url": f"{receiver.url}/pw", "events": events})
    assert answer.status_code == 201, answer.text
    return answer.json()


def submit(campaign, worker=None):
    return make_reading(make_task(campaign), worker, answers={"level": 60, "note": "Loud"})


def review(owner, verdict, reading):
    assert owner.api("post", "readings/review", {"verdict": verdict, "ids": [reading.pk]}).json()[
        "changed"
    ]


def fall_due():
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())


def test_each_event_arrives_signed_with_only_ids_and_states(owner, campaign, receiver):
    verifier = standardwebhooks.Webhook(add(owner, receiver)["secret"])
    good, bad = submit(campaign), submit(campaign)
    review(owner, "approve", good)
    review(owner, "reject", bad)
    sending.send_due()
    owner.api("delete", f"readings/{bad.pk}")
    for _ in range(2):
        owner.api("patch", "", {"state": "paused"})
    sending.send_due()
    heard = [verifier.verify(call.body, dict(call.headers)) for call in receiver.calls]
    about = [(good, "submitted"), (bad, "submitted"), (good, "approved")]
    about += [(bad, "rejected"), (bad, "deleted")]
    expected = [(f"reading.{its}", {"reading": one.pk, "state": its}) for one, its in about]
    expected.append(("campaign.state_changed", {"state": "paused"}))
    assert len(heard) == len({call.headers["webhook-id"] for call in receiver.calls}) == 6
    for event, data in expected:
        assert (event, {"campaign": campaign.pk} | data) in [(m["type"], m["data"]) for m in heard]
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verifier.verify(receiver.calls[0].body + b" ", dict(receiver.calls[0].headers))
    assert "secret" not in owner.api("get", "webhooks").text
    assert "/pw" not in owner.api("get", "audit-log").text
    assert list(Delivery.objects.filter(reading_id=bad.pk).values_list("event")) == [
        ("reading.deleted",)
    ]


def test_whoever_keeps_a_copy_hears_that_a_photo_is_deleted(owner, campaign, receiver):
    add(owner, receiver, ["reading.photo_deleted"])
    campaign.forms.update(fields=[{"key": "photo", "label": "Photo", "type": "photo"}])
    reading = make_reading(make_task(campaign), answers={}, photos={"photo": jpeg()})
    assert owner.api("delete", f"photos/{reading.photos.get().pk}.jpg").status_code == 204
    sending.send_due()
    (heard,) = (json.loads(call.body) for call in receiver.calls)
    assert (heard["type"], heard["data"]["reading"]) == ("reading.photo_deleted", reading.pk)


def test_only_wanted_events_that_commit_are_queued(owner, campaign, receiver):
    add(owner, receiver, ["reading.approved"])
    campaign.auto_approve = True
    campaign.save()
    with transaction.atomic():
        submit(campaign)
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    reading = submit(campaign)
    assert list(Delivery.objects.values_list("event", "reading_id")) == [
        ("reading.approved", reading.pk)
    ]


def test_a_failure_is_retried_ever_later_then_given_up_and_can_be_resent(owner, campaign, receiver):
    path = f"webhooks/{add(owner, receiver)['id']}"
    submit(campaign)
    receiver.status, waits = 500, []
    for _ in range(4):
        before = timezone.now()
        sending.send_due()
        waits.append((before, Delivery.objects.get().due_at, timezone.now()))
        fall_due()
    for failures, (before, due_at, after) in enumerate(waits):
        assert before <= due_at - sending.wait_after(failures) <= after
    assert sending.wait_after(0) < sending.wait_after(1) < timedelta(minutes=1)
    assert sending.wait_after(10**6) == timedelta(hours=1)
    Delivery.objects.update(expires_at=timezone.now())
    sending.send_due()
    (logged,) = owner.api("get", f"{path}/deliveries?status=failed").json()["results"]
    assert (logged["attempts"], logged["outcome"]) == (5, "Answered 500.")

    receiver.status = 204
    assert owner.api("post", f"{path}/resend").json() == {"changed": 1}
    sending.send_due()
    assert Delivery.objects.get().status == "delivered"
    assert {call.headers["webhook-id"] for call in receiver.calls} == {logged["message_id"]}


def test_what_a_killed_sender_had_taken_is_sent_by_the_next(owner, campaign, receiver):
    add(owner, receiver)
    submit(campaign)
    assert len(sending._take(Webhook.objects.get(), 8)) == 1
    sending.send_due()
    assert not receiver.calls
    assert sending.due(within=sending.LEASE.total_seconds()).exists()


def test_a_receiver_that_hangs_delays_no_other(owner, campaign, receiver):
    """The first answers only once the second has had everything, so waiting for it fails."""
    all_heard, count = threading.Event(), sending.CONNECTIONS + 2

    def hear(call):
        call.reply()
        if len(call.server.calls) == count:
            all_heard.set()

    receiver.answer = lambda call: call.reply(status=200 if all_heard.wait(10) else 500)
    with stand_in(hear) as other:
        add(owner, receiver), add(owner, other)
        for _ in range(count):
            submit(campaign)
        sending.send_due()
    assert Delivery.objects.filter(status="delivered", attempts=1).count() == 2 * count


def test_a_dead_receiver_is_tried_with_one_message_at_a_time(owner, campaign, receiver):
    add(owner, receiver)
    submit(campaign), submit(campaign)
    receiver.status = 500
    Webhook.objects.update(failures=sending.DEAD_AFTER + 20)
    sending.send_due()
    assert len(receiver.calls) == 1
    Delivery.objects.update(expires_at=timezone.now())
    sending.tidy_log()
    assert Delivery.objects.filter(status="failed").count() == 2
    Delivery.objects.update(expires_at=timezone.now() - timedelta(days=4))
    sending.tidy_log()
    assert not Delivery.objects.exists()


def test_a_receiver_can_ask_for_a_rest_or_say_that_it_is_gone(owner, campaign, receiver):
    path = f"webhooks/{add(owner, receiver)['id']}"
    submit(campaign)
    receiver.answer = lambda call: call.reply(status=429, Retry_After=600)
    sending.send_due()
    assert not sending.due(within=500).exists()
    receiver.answer = lambda call: call.reply(status=410)
    owner.api("post", f"{path}/resend")
    sending.send_due()
    submit(campaign)
    assert (owner.api("get", path).json()["enabled"], Delivery.objects.count()) == (False, 1)


def test_an_address_that_the_operator_has_not_allowed_is_never_called(owner, receiver, settings):
    add(owner, receiver)
    submit(owner.campaign)
    settings.OUTBOUND_ALLOW = []
    sending.send_due()
    assert "OUTBOUND_ALLOW" in Delivery.objects.get().outcome
    for url in (receiver.url, "receiver.invalid", "ftp://receiver.invalid", "http://["):
        body = {"url": url, "events": ["reading.approved"]}
        assert faults(owner.api("post", "webhooks", body)) == ["url"]
    assert not receiver.calls


def test_the_log_does_not_show_who_shares_an_author(owner, campaign, receiver):
    add(owner, receiver)
    author = make_worker(campaign)
    for worker in (author, None, author):
        submit(campaign, worker)
    sending.send_due()
    before = list(Delivery.objects.values())
    times = [value for row in before for name, value in row.items() if name.endswith("_at")]
    assert {(time.second, time.microsecond) for time in times if time} == {(0, 0)}
    assert "Private words" not in json.dumps(before, default=str)
    erase(worker=author)
    advance(campaign, days=40)
    purge(campaign)
    assert list(Delivery.objects.values()) == before
    owner.api("patch", "", {"state": "closed"})
    assert owner.api("delete").status_code == 204
    assert not Delivery.objects.exists()
    assert not Webhook.objects.exists()


def test_the_schedule_sends_from_a_queue_of_its_own(owner, receiver, eager_jobs):
    add(owner, receiver)
    submit(owner.campaign)
    jobs.tick()
    assert len(receiver.calls) == 1
    assert jobs.__name__ in app.conf.imports
    assert jobs.tick.name in app.conf.beat_schedule
    assert app.amqp.router.route({}, jobs.send_webhooks.name)["queue"].name == "webhooks"


def test_the_dashboard_adds_tests_and_removes_one(owner, receiver):
    listing = tab(owner, "webhooks")
    for _ in range(2):  # a double click
        added = listing.press("Add", url=receiver.url, events=["reading.approved"])
    webhook = Webhook.objects.get()
    assert webhook.secret in added.text
    assert webhook.secret not in owner.see("webhooks").text
    receiver.status = 404
    tab(owner, "webhook", webhook.pk).press("Send a test")
    sending.send_due()
    assert json.loads(receiver.calls[0].body)["type"] == "webhook.test"
    assert "Answered 404." in owner.see("webhook", webhook.pk, status="failed").text
    tab(owner, "webhook", webhook.pk).press("Remove")
    assert not Webhook.objects.exists()
