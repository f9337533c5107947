"""Silence may be a no-show or no signal. Neither the campaign nor the worker may lose by it."""

from datetime import timedelta
from decimal import Decimal

import pytest

from crowdveil.campaigns import lifecycle, retention
from crowdveil.campaigns.models import Offer, Reading, Task, Worker
from crowdveil.campaigns.offers.probation import OUTING, awaiting_review, outing_full
from crowdveil.campaigns.offers.states import ABANDONED
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks import changes
from crowdveil.campaigns.workers import booking
from crowdveil.campaigns.workers.agenda import agenda
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.dispatch.rounds import run_round
from tests.support.bookings import accept, accepted, book, offered, outing, period, send, tasks_on
from tests.support.books import assert_books_balance
from tests.support.factories import (
    advance,
    fresh,
    make_offer,
    make_reading,
    make_worker,
    set_clock,
)

pytestmark = pytest.mark.usefixtures("eager_jobs")


@pytest.fixture
def worker(campaign):
    return make_worker(campaign, on_shift=False)


def held_at(campaign, when):
    sweep(set_clock(campaign, when))
    return Task.objects.filter(held__gt=0).count()


def test_a_new_volunteer_does_a_full_outing_offline_and_sends_it_next_day(campaign, worker):
    tasks_on(campaign, 20)
    planned = accepted(worker)
    assert len(planned.stops) == OUTING
    assert held_at(campaign, planned.ends_at + timedelta(minutes=59)) == OUTING
    assert held_at(campaign, planned.ends_at + timedelta(minutes=61)) == 0
    changes.reprice_tasks(campaign=campaign, tasks=Task.objects.all(), reward=Decimal(1))
    advance(campaign, days=1)
    sweep(campaign)
    assert {stop.state for stop in outing(worker).stops} == {"accepted"}
    assert {send(worker, stop).state for stop in reversed(planned.stops)} == {"submitted"}
    assert earnings(worker=worker).pending == 5 * OUTING
    assert_books_balance(campaign)


def test_a_no_shows_tasks_return_while_others_can_still_do_them(campaign, worker):
    tasks = tasks_on(campaign, 10, hours=1.8)
    planned = accepted(worker)
    overdue = planned.stops[0].starts_at + timedelta(minutes=35)
    assert held_at(campaign, overdue) == 10
    set_clock(campaign, tasks[0].closes_at - timedelta(minutes=59))
    other = make_worker(campaign)
    run_round(campaign.pk)
    assert other.offers.exists()
    assert not worker.offers.filter(ended_at=None).exists()
    assert_books_balance(campaign)


def test_one_who_is_known_to_be_on_their_way_keeps_their_stops(campaign, worker):
    tasks = tasks_on(campaign, 10, hours=1.8)
    planned = accepted(worker)
    set_clock(campaign, planned.stops[1].starts_at)
    send(worker, planned.stops[0])
    assert held_at(campaign, tasks[0].closes_at) == 9
    assert not send(worker, planned.stops[1]).late


@pytest.mark.parametrize("review_by", ["publisher", "automatic", "purge"])
def test_an_offline_worker_is_paid_even_if_another_took_the_slot_and_the_budget(
    campaign, worker, review_by
):
    tasks_on(campaign, 2)
    settings = {"budget": Decimal(20), "auto_approve": review_by == "automatic"}
    campaign = worker.campaign = lifecycle.change_settings(campaign=campaign, settings=settings)
    planned = accepted(worker)
    assert held_at(campaign, planned.ends_at + timedelta(hours=2)) == 0
    done, on_offer = (fresh(stop.task) for stop in planned.stops)
    make_reading(done)
    unanswered = make_offer(on_offer)
    assert fresh(campaign).spendable == 0

    second, first = (send(worker, stop) for stop in reversed(planned.stops))
    assert (first.state, fresh(unanswered).state) == ("surplus", "cancelled")
    assert fresh(second.task).filled == 1
    assert_books_balance(campaign)
    if review_by == "publisher":
        assert review.approve_readings(campaign=campaign, readings=Reading.objects.all()) == 2
    elif review_by == "purge":
        advance(campaign, days=31)
        retention.purge(fresh(campaign))
    assert earnings(worker=worker).owed == 10
    assert_books_balance(campaign)


def test_the_promise_covers_neither_another_day_nor_more_than_two_days_of_silence(campaign, worker):
    tasks_on(campaign, 2, hours=100)
    planned = accepted(worker)
    held_at(campaign, planned.ends_at + timedelta(days=1))
    make_reading(fresh(planned.stops[0].task))
    next_day = send(worker, planned.stops[0], campaign.now())
    assert (next_day.state, next_day.reserved) == ("surplus", False)
    held_at(campaign, planned.ends_at + timedelta(days=2))
    assert fresh(campaign).reserved == 5  # for the other worker's reading
    assert send(worker, planned.stops[1]).state == "submitted"
    assert_books_balance(campaign)


def test_only_one_who_never_came_is_listed_as_having_abandoned_their_tasks(campaign, worker):
    tasks_on(campaign, 2)
    booking.cancel(worker=worker, booking_id=accepted(worker).booking.pk)
    planned = accepted(worker)
    held_at(campaign, planned.ends_at + timedelta(hours=2))
    assert not Offer.objects.filter(ABANDONED).exists()
    held_at(campaign, planned.ends_at + timedelta(days=2))
    assert set(Offer.objects.filter(ABANDONED)) == set(planned.stops)


def test_nobody_books_more_than_a_quarter(campaign, worker):
    Worker.objects.update(proven=True)
    tasks_on(campaign, 80, hours=24 * 6)
    offered(worker, *(period(campaign, days, hours=8) for days in (2, 3, 4)))
    assert worker.offers.count() == 20
    assert outing(worker).cause == "share_taken"


def test_nobody_books_more_than_a_quarter_of_the_budget(campaign, worker):
    Worker.objects.update(proven=True)
    lifecycle.change_settings(campaign=campaign, settings={"budget": Decimal(300)})
    tasks_on(campaign, 40, readings_wanted=10)
    assert offered(worker, period(campaign, hours=8)).pay == 75


@pytest.mark.parametrize(("readings", "budget"), [(4, 10_000), (40, 800)])
@pytest.mark.slow
def test_a_few_proven_accounts_cannot_book_a_campaign_away(campaign, readings, budget):
    lifecycle.change_settings(campaign=campaign, settings={"budget": Decimal(budget)})
    tasks_on(campaign, 40, reward=Decimal(5), readings_wanted=readings)
    *band, latecomer = (make_worker(campaign, on_shift=False) for _ in range(5))
    Worker.objects.update(proven=True)
    held = [len(accepted(each, period(campaign, hours=8)).stops) for each in band]
    assert held == [40, 40, 16, OUTING]  # of 160 that are wanted, or that can be paid for
    assert len(offered(latecomer, period(campaign, hours=8)).stops) == OUTING


def test_one_who_did_not_come_books_one_outing_at_a_time(campaign, worker):
    Worker.objects.update(proven=True)
    tasks_on(campaign, 40, hours=24 * 9, readings_wanted=4)
    missed = accepted(worker, period(campaign), max_tasks=OUTING)
    held_at(campaign, missed.ends_at + timedelta(hours=2))
    assert len(offered(worker, period(campaign, hours=8)).stops) == OUTING


def test_many_new_accounts_leave_half_of_each_day_to_others(campaign):
    tasks_on(campaign, 10, readings_wanted=6)
    tasks_on(campaign, 10, days=5, readings_wanted=30)
    crowd = [make_worker(campaign, on_shift=False) for _ in range(15)]
    for each in crowd:
        book(each)
    run_round(campaign.pk)
    for each in crowd:
        for planned in agenda(each):
            assert planned.stops or planned.state == "waiting"
            accept(each, planned) if planned.stops else None
    advance(campaign, minutes=10)
    run_round(campaign.pk)
    assert Offer.objects.count() == 30

    proven = make_worker(campaign, on_shift=False)
    Worker.objects.filter(pk=proven.pk).update(proven=True)
    assert offered(proven).stops
    assert_books_balance(campaign)


def test_readings_that_lost_their_slots_still_count_against_a_new_account(campaign, worker):
    tasks_on(campaign, OUTING)
    planned = accepted(worker)
    held_at(campaign, planned.ends_at + timedelta(hours=2))
    for stop in planned.stops:
        make_reading(fresh(stop.task))
        assert send(worker, stop).state == Reading.State.SURPLUS
    assert outing_full(worker)
    assert awaiting_review(campaign) == 1
    review.approve_readings(campaign=campaign, readings=Reading.objects.all())
    assert not outing_full(worker)
    assert_books_balance(campaign)


@pytest.mark.parametrize(("hours_before", "abandoned"), [(13, 0), (11, OUTING)])
def test_calling_off_at_short_notice_counts_as_missing(campaign, worker, hours_before, abandoned):
    tasks_on(campaign, OUTING)
    planned = accepted(worker)
    set_clock(campaign, planned.booking.check_in.starts_at - timedelta(hours=hours_before))
    booking.cancel(worker=fresh(worker), booking_id=planned.booking.pk)
    assert Offer.objects.filter(ABANDONED).count() == abandoned


def test_rewards_kept_for_a_no_show_count_towards_their_share_of_the_budget(campaign, worker):
    Worker.objects.update(proven=True)
    tasks_on(campaign, OUTING, reward=Decimal(5))
    held_at(campaign, accepted(worker).ends_at + timedelta(hours=2))
    Offer.objects.update(cause="route_changed")  # so that the limit on missed stops does not apply
    tasks_on(campaign, 100, reward=Decimal(5))
    lifecycle.change_settings(campaign=campaign, settings={"budget": Decimal(4 * (60 + 65))})
    assert len(offered(fresh(worker), period(campaign, hours=8)).stops) == 13
