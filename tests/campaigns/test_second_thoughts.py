"""Sending a reading back, and undoing a verdict."""

import uuid
from datetime import timedelta
from decimal import Decimal

import pytest

from crowdveil.campaigns import retention
from crowdveil.campaigns.erasure.readings import delete_reading
from crowdveil.campaigns.lifecycle import change_settings
from crowdveil.campaigns.models import Notice, Reading, Subscription
from crowdveil.campaigns.money.ledger import owed
from crowdveil.campaigns.money.payouts import make_payout
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.offers.probation import on_probation
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.readings.undoing import undo_verdicts
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.workers import enrolment
from crowdveil.campaigns.workers.history import history
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.campaigns.workers.site_starts import start_at_site
from crowdveil.core.problems import Code
from crowdveil.dispatch.rounds import run_round
from tests.support.books import assert_books_balance
from tests.support.factories import (
    advance,
    fresh,
    make_campaign,
    make_offer,
    make_reading,
    make_task,
    make_worker,
    set_clock,
)
from tests.support.refusals import refused


@pytest.fixture
def campaign(db):
    campaign = set_clock(make_campaign(budget=100))
    yield campaign
    assert_books_balance(campaign)


def judge(service, reading, **more):
    advance(reading.campaign, minutes=5)
    return service(
        campaign=reading.campaign, readings=Reading.objects.filter(pk=reading.pk), **more
    )


def send_back(reading):
    return judge(review.send_back_readings, reading, note="Blurred")


def undo(reading):
    return judge(undo_verdicts, reading)


def submit(worker, **about):
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    return submit_reading(worker=worker, **about, **content)[0]


def row_of(reading):
    stored = Reading.objects.filter(pk=reading.pk).values().get()
    return {name: stored[name] for name in stored.keys() - {"credited_after", "before_review"}}


@pytest.mark.parametrize("way", ["round", "site", "offline"])
def test_a_reading_that_is_sent_back_can_be_redone_in_every_way(campaign, way):
    worker, task = make_worker(campaign), make_task(campaign)
    first = make_reading(task, worker)
    assert [send_back(first), send_back(first)] == [1, 0]
    (seen,) = history(worker=worker)
    assert (seen.row.review_note, seen.redo_by) == ("Blurred", task.closes_at)

    if way == "round":
        responding.poll(worker=worker)
        run_round(campaign.pk)
        offer = responding.accept(worker=worker, offer_id=worker.offers.get(ended_at=None).pk)
        advance(campaign, minutes=15)
    elif way == "site":
        offer = start_at_site(worker=worker, task_id=task.pk, mode="walk")
    second = submit(worker, **{"task_id": task.pk} if way == "offline" else {"offer_id": offer.pk})

    assert (second.state, fresh(task).filled, earnings(worker=worker).pending) == (
        "submitted",
        1,
        5,
    )
    assert [one.redo_by for one in history(worker=worker)] == [None, None]
    assert fresh(first).offer.state == "rejected"
    with refused(Code.ALREADY_SUBMITTED):
        submit(worker, task_id=task.pk)


def test_a_plain_rejection_gives_no_second_try_until_it_is_sent_back(campaign):
    worker, task = make_worker(campaign), make_task(campaign)
    judge(review.reject_readings, reading := make_reading(task, worker))
    with refused(Code.ALREADY_SUBMITTED):
        start_at_site(worker=worker, task_id=task.pk, mode="walk")
    with refused(Code.INVALID):
        judge(review.send_back_readings, reading, note=" ")
    send_back(reading)
    assert start_at_site(worker=worker, task_id=task.pk, mode="walk").state == "accepted"


@pytest.mark.parametrize("service", [undo_verdicts, review.approve_readings])
@pytest.mark.parametrize("reached", ["offered", "declined", "accepted", "submitted"])
@pytest.mark.parametrize("by_author", [True, False])
def test_who_takes_up_a_redo_makes_no_difference_to_the_reviewer(
    campaign, service, reached, by_author
):
    author, task = make_worker(campaign), make_task(campaign, readings_wanted=3)
    send_back(first := make_reading(task, author))
    advance(campaign, minutes=1)
    worker = author if by_author else make_worker(campaign)
    offer = make_offer(task, worker, accepted=reached in ("accepted", "submitted"))
    if reached == "declined":
        responding.decline(worker=worker, offer_id=offer.pk)
    if reached == "submitted":
        submit(worker, offer_id=offer.pk)

    if reached in ("offered", "declined"):
        assert judge(service, first) == 1
        assert (fresh(task).held, fresh(task).filled, fresh(first).sent_back) == (0, 1, False)
        with refused(Code.ALREADY_SUBMITTED):
            submit(author, task_id=task.pk)
    else:
        with refused(Code.CONFLICT):
            judge(service, first)


@pytest.mark.parametrize("kind", ["submitted", "surplus", "promised", "paid"])
@pytest.mark.parametrize("verdicts", ["a", "s", "ar", "rsa"])
def test_an_undo_leaves_everything_as_it_was(campaign, kind, verdicts):
    worker, task = make_worker(campaign), make_task(campaign)
    reading = submit(worker, offer_id=make_offer(task, worker, accepted=kind == "submitted").pk)
    if kind == "promised":
        campaign.readings.update(reserved=True)
        type(campaign).objects.update(reserved=5)
    if kind == "paid":
        judge(review.pay_surplus, reading)

    def books():
        now = fresh(campaign)
        mine = earnings(worker=worker), on_probation(worker), fresh(reading).offer.state
        return row_of(reading), now.reserved, now.spent, fresh(task).filled, mine

    before = books()
    for letter in verdicts:
        service = {"a": review.approve_readings, "r": review.reject_readings}.get(letter)
        assert (judge(service, reading) if service else send_back(reading)) == 1
        assert_books_balance(campaign)
    assert [undo(reading), undo(reading)] == [1, 0]
    assert books() == before


def test_an_approval_stands_once_a_payout_follows_it(campaign):
    early, late = (make_reading(make_task(campaign)) for _ in range(2))
    judge(review.approve_readings, early)
    make_payout(campaign=campaign, everything=True)
    judge(review.approve_readings, late)
    with refused(Code.CONFLICT):
        undo(early)
    assert undo_verdicts(campaign=campaign, readings=Reading.objects.all()) == 1
    assert (fresh(early).state, fresh(late).state, owed(campaign)) == ("approved", "submitted", 0)


def test_a_rejection_stands_once_its_slot_or_its_reward_has_gone(campaign):
    judge(review.reject_readings, reading := make_reading(make_task(campaign)))
    offer = make_offer(reading.task, accepted=True)
    with refused(Code.CONFLICT):
        undo(reading)
    responding.decline(worker=offer.worker, offer_id=offer.pk)
    dear = make_offer(make_task(campaign, reward=Decimal(99)))
    with refused(Code.OVER_BUDGET):
        undo(reading)
    responding.decline(worker=dear.worker, offer_id=dear.pk)
    unanswered = make_offer(reading.task)
    assert (undo(reading), fresh(unanswered).state) == (1, "cancelled")


def test_an_author_who_left_keeps_a_reward_and_is_not_paid_twice(campaign):
    worker = make_worker(campaign)
    judge(review.approve_readings, reading := make_reading(make_task(campaign), worker))
    enrolment.erase(worker=worker)
    assert (undo(reading), owed(campaign)) == (1, 5)
    judge(review.approve_readings, reading)
    assert (owed(campaign), fresh(campaign).reserved) == (5, 0)


def test_it_all_ends_at_the_purge(campaign, eager_jobs):
    worker = make_worker(campaign)
    judge(review.approve_readings, reading := make_reading(make_task(campaign), worker))
    advance(campaign, days=31)
    for _ in range(2):  # whether or not the purge has run yet
        for action in (undo, send_back):
            with refused(Code.CONFLICT):
                action(reading)
        retention.purge(fresh(campaign))
    assert history(worker=worker) == []


def test_a_redo_is_not_asked_for_once_the_window_has_closed(campaign):
    worker = make_worker(campaign)
    send_back(make_reading(make_task(campaign), worker))
    advance(campaign, hours=6)
    sweep(campaign)
    assert [(one.row.sent_back, one.redo_by) for one in history(worker=worker)] == [(True, None)]


def test_the_notice_of_a_verdict_does_not_outlast_the_link(campaign, eager_jobs):
    worker = make_worker(campaign)
    first, second = (make_reading(make_task(campaign), worker) for _ in range(2))
    Subscription.objects.create(worker=worker, endpoint="https://push.invalid", service="")
    judge(review.reject_readings, first)
    send_back(second)
    assert set(worker.notices.values_list("kind", flat=True)) == {"rejected", "redo"}
    delete_reading(campaign=campaign, reading_id=first.pk)
    assert not Notice.objects.exists()


def test_nor_does_the_notice_of_a_verdict_that_was_undone(campaign, eager_jobs):
    reading = make_reading(make_task(campaign), worker := make_worker(campaign))
    Subscription.objects.create(worker=worker, endpoint="https://push.invalid", service="")
    judge(review.reject_readings, reading)
    undo(reading)
    delete_reading(campaign=campaign, reading_id=reading.pk)
    assert not Notice.objects.exists()


def test_more_days_of_retention_do_not_reopen_what_was_purged(campaign, eager_jobs):
    old, recent = (make_task(campaign, closes_at=campaign.now() + timedelta(40)) for _ in "12")
    judge(review.approve_readings, purged := make_reading(old))
    advance(campaign, days=31)
    retention.purge(fresh(campaign))
    judge(review.approve_readings, linked := make_reading(recent))
    for days in (60, 365):
        change_settings(campaign=campaign, settings={"retention_days": days})
    advance(campaign, days=31)
    retention.purge(fresh(campaign))

    for action in (undo, send_back):
        with refused(Code.CONFLICT):
            action(purged)
    assert (undo(linked), owed(campaign)) == (1, 5)


def test_deleting_a_redo_does_not_let_its_author_fill_two_slots(campaign, eager_jobs):
    worker, task = make_worker(campaign), make_task(campaign, readings_wanted=2)
    send_back(first := make_reading(task, worker))
    delete_reading(campaign=campaign, reading_id=submit(worker, task_id=task.pk).pk)
    for service in (undo_verdicts, review.approve_readings):
        with refused(Code.CONFLICT):
            judge(service, first)
    assert (fresh(task).filled, owed(campaign)) == (1, 5)
