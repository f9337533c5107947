"""Renaming and moving a site, and rescheduling a task, while workers are on their way."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest
from icalendar import Calendar

from crowdveil.campaigns.models import Reading, Subscription, Task
from crowdveil.campaigns.models.readings import COUNTED
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.tasks.rescheduling import postpone_tasks, reschedule_tasks
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.campaigns.workers.site_starts import open_sites, start_at_site
from crowdveil.core.problems import Code
from crowdveil.dispatch import rounds
from tests.support import bookings
from tests.support.books import assert_books_balance
from tests.support.factories import (
    LAT,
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
from workers_app.api.calendar_files import calendar_file


@pytest.fixture
def campaign(db):
    campaign = set_clock(make_campaign(budget=100))
    yield campaign
    assert_books_balance(campaign)


def move(task, north=0.01):
    advance(task.campaign, seconds=1)
    correct_site(campaign=task.campaign, site_id=task.site_id, lat=fresh(task.site).lat + north)


def put_off(task, days=3):
    return postpone_tasks(campaign=task.campaign, tasks=Task.objects.filter(pk=task.pk), days=days)


def subscribed(worker):
    Subscription.objects.create(worker=worker, endpoint="https://push.invalid", service="")
    return worker


def told(worker):
    return set(worker.notices.values_list("kind", flat=True)) - {"offer", "outing"}


def submit(worker, **about):
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    return submit_reading(worker=worker, **about, **content)[0]


@pytest.mark.parametrize("change", [{"name": "Gate"}, {"lat": LAT + 0.0003}])
def test_a_new_name_or_a_small_move_leaves_an_accepted_stop_and_tells_its_worker(campaign, change):
    task, worker = make_task(campaign), subscribed(make_worker(campaign))
    bystander, offer = subscribed(make_worker(campaign)), make_offer(task, worker, accepted=True)
    correct_site(campaign=campaign, site_id=task.site_id, **change)
    assert (fresh(offer).state, told(worker), told(bystander)) == ("accepted", {"site"}, set())
    assert open_sites(campaign) == []
    assert submit(worker, offer_id=offer.pk).state == "submitted"


@pytest.mark.parametrize(("change", "cause"), [(move, "site_moved"), (put_off, "task_rescheduled")])
@pytest.mark.parametrize("automatic", [False, True])
def test_work_for_the_old_place_or_time_is_kept_and_paid_but_fills_no_slot(
    campaign, change, cause, automatic
):
    type(campaign).objects.update(auto_approve=automatic)
    task, worker = make_task(campaign, readings_wanted=2), subscribed(make_worker(campaign))
    worker.campaign.auto_approve = automatic
    firm, unanswered = make_offer(task, worker, accepted=True), make_offer(task)
    change(task)
    assert [fresh(one).cause for one in (firm, unanswered)] == [cause, cause]
    assert told(worker) == {"cancelled"}
    again = make_offer(fresh(task), worker, starts_in=fresh(task).opens_at - task.opens_at)

    reading = submit(worker, offer_id=firm.pk)

    assert (reading.state, reading.outdated, earnings(worker=worker).pending) == (
        "surplus",
        True,
        5,
    )
    assert (fresh(task).filled, fresh(again).state) == (0, "cancelled")
    assert not Reading.objects.filter(COUNTED).exists()
    with refused(Code.ALREADY_SUBMITTED):
        submit(worker, offer_id=firm.pk)
    review.approve_readings(campaign=campaign, readings=Reading.objects.all())
    assert (fresh(task).filled, earnings(worker=worker).owed) == (1, 5)
    assert Reading.objects.filter(COUNTED).exists()


@pytest.mark.parametrize("change", [move, put_off])
def test_a_reading_begun_offline_from_an_old_list_is_kept_and_paid(campaign, change):
    task, worker = make_task(campaign), make_worker(campaign)
    (listed,) = open_sites(campaign)
    change(task)
    advance(campaign, minutes=30)
    with refused(Code.SITE_MOVED if change is move else Code.TASK_CLOSED):
        start_at_site(worker=worker, task_id=task.pk, mode="walk", site_moves=listed["moves"])
    reading = submit(worker, task_id=task.pk, site_moves=listed["moves"])
    assert (reading.state, reading.outdated, reading.reserved) == ("surplus", True, True)


@pytest.mark.parametrize("order", ["old first", "new first", "old from the list"])
def test_work_for_the_old_place_and_the_new_never_gives_one_worker_two_slots(campaign, order):
    task, worker = make_task(campaign, readings_wanted=2), make_worker(campaign)
    old = {"offer_id": make_offer(task, worker, accepted=True).pk}
    move(task)
    new = {"offer_id": make_offer(fresh(task), worker, accepted="list" not in order).pk}
    if "list" in order:
        old = {"task_id": task.pk, "site_moves": 0}
    first, second = (new, old) if order == "new first" else (old, new)

    assert submit(worker, **first).outdated == (first is old)
    with refused(Code.ALREADY_SUBMITTED):
        submit(worker, **second)
    review.approve_readings(campaign=campaign, readings=Reading.objects.all())
    assert (fresh(task).filled, fresh(task).held, earnings(worker=worker).owed) == (1, 0, 5)


def test_a_round_does_not_offer_a_task_whose_old_reading_came_while_it_ran(campaign, monkeypatch):
    task, worker, decide = make_task(campaign), make_worker(campaign), rounds.decide
    old = make_offer(task, worker, accepted=True)
    move(task)

    def decide_slowly(*arguments, **options):
        submit(worker, offer_id=old.pk)
        return decide(*arguments, **options)

    monkeypatch.setattr(rounds, "decide", decide_slowly)
    record = rounds.run_round(campaign.pk)
    assert (record.offers, record.stale) == (0, 1)


def test_a_reading_for_the_new_place_is_an_ordinary_one(campaign):
    task, worker = make_task(campaign), make_worker(campaign)
    make_offer(task, worker, accepted=True)
    move(task)
    (listed,) = open_sites(campaign)
    assert listed["lat"] == LAT + 0.01
    reading = submit(worker, task_id=task.pk, site_moves=listed["moves"])
    assert (reading.state, reading.outdated) == ("submitted", False)


def test_an_outdated_reading_is_kept_even_if_the_budget_has_gone(campaign):
    offer = make_offer(task := make_task(campaign), accepted=True)
    move(task)
    make_offer(make_task(campaign, reward=99))
    reading = submit(offer.worker, offer_id=offer.pk)
    assert (reading.state, reading.reserved) == ("surplus", False)


@pytest.mark.parametrize(("change", "cause"), [(move, "site_moved"), (put_off, "task_rescheduled")])
def test_a_firm_outing_loses_only_that_stop_and_says_why(campaign, change, cause):
    bookings.tasks_on(campaign, 3)
    worker = subscribed(make_worker(campaign, on_shift=False))
    *others, last = (before := bookings.accepted(worker)).stops
    change(Task.objects.get(pk=last.task_id))

    after = bookings.outing(worker)
    assert (after.state, told(worker)) == ("accepted", {"changed"})
    assert [(one.pk, one.starts_at) for one in after.stops] == [(x.pk, x.starts_at) for x in others]
    assert [(one.offer.pk, one.cause) for one in after.changes] == [(last.pk, cause)]
    (event,) = Calendar.from_ical(calendar_file(campaign, after, "https://a.invalid")).events
    assert event.end < before.ends_at.replace(microsecond=0)

    set_clock(campaign, last.starts_at + timedelta(hours=5))  # its phone had no signal all day
    assert bookings.send(worker, last).reserved


def test_an_accepted_stop_stays_if_it_fits_the_new_window(campaign):
    task = make_task(campaign, readings_wanted=2)
    fits, too_soon = (
        make_offer(task, accepted=True, starts_in=timedelta(hours=hours)) for hours in (3, 1)
    )
    window = {"opens_at": campaign.now() + timedelta(hours=2), "closes_at": task.closes_at}
    tasks = Task.objects.all()
    assert [reschedule_tasks(campaign=campaign, tasks=tasks, **window) for _ in "12"] == [1, 0]
    assert [fresh(one).state for one in (fits, too_soon)] == ["accepted", "cancelled"]


def test_a_missed_task_opens_again_and_whoever_may_redo_it_is_told(campaign):
    task, worker = make_task(campaign), make_worker(campaign)
    make_reading(task, worker)
    review.send_back_readings(campaign=campaign, readings=Reading.objects.all(), note="Dark")
    advance(campaign, days=1)
    sweep(campaign)
    subscribed(worker)
    with refused(Code.INVALID):
        put_off(task, days=-1)
    assert (fresh(task).state, put_off(task, 1), fresh(task).state) == ("missed", 1, "open")
    assert told(worker) == {"redo"}


def test_putting_off_keeps_the_local_hours_when_the_clocks_change(db):
    campaign = set_clock(make_campaign(time_zone="Europe/Berlin"))
    task = make_task(
        campaign,
        opens_at=datetime(2030, 10, 26, 6, tzinfo=UTC),
        closes_at=datetime(2030, 10, 26, 18, tzinfo=UTC),
    )
    put_off(task, days=1)
    assert fresh(task).opens_at == datetime(2030, 10, 27, 7, tzinfo=UTC)


@pytest.mark.parametrize("change", [move, put_off])
def test_a_round_does_not_offer_what_changed_while_it_ran(campaign, change, monkeypatch):
    task, _, decide = make_task(campaign), make_worker(campaign), rounds.decide

    def decide_slowly(*arguments, **options):
        change(task)
        return decide(*arguments, **options)

    monkeypatch.setattr(rounds, "decide", decide_slowly)
    record = rounds.run_round(campaign.pk)
    assert (record.offers, record.stale) == (0, 1)
