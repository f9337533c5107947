"""What one dishonest worker, or a crowd of new accounts, can do under default settings."""

import uuid
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

from assignment.geo import distance_km
from crowdveil.campaigns import lifecycle, retention
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.offers.probation import OUTING, awaiting_review, outing_full
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.submissions import MOST_UNASKED, submit_reading
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks import changes, reports
from crowdveil.campaigns.workers import blocking, enrolment, shifts
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.core.problems import Code, Problem
from crowdveil.dispatch.rounds import run_round
from crowdveil.results.findings import counted
from tests.dashboard.people import Publisher
from tests.support.books import assert_books_balance
from tests.support.factories import (
    LAT,
    LON,
    advance,
    fresh,
    make_offer,
    make_reading,
    make_task,
    make_worker,
)
from tests.support.refusals import refused
from workers_app.api.accounts import profile

pytestmark = pytest.mark.usefixtures("eager_jobs")


def submit(worker, offer, **more):
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    return submit_reading(worker=worker, offer_id=offer.pk, **content, **more)[0]


def grid(campaign, count, spacing=0.002, **fields):
    return [
        make_task(campaign, lat=LAT + spacing * (n // 8), lon=LON + spacing * (n % 8), **fields)
        for n in range(count)
    ]


def take_offers(campaign, *crew):
    """Runs a round, in which these workers accept all that they are offered."""
    for worker in crew:
        responding.poll(worker=refreshed(worker))
    run_round(campaign.pk)
    return [
        responding.accept(worker=worker, offer_id=offer.pk)
        for worker in crew
        for offer in responding.poll(worker=refreshed(worker))
    ]


def refreshed(worker):
    return enrolment.authenticate(worker.token)


def make_proven(campaign, **shift):
    worker = make_worker(campaign, **shift)
    reading = make_reading(make_task(campaign), worker)
    review.approve_readings(campaign=campaign, readings=Reading.objects.filter(pk=reading.pk))
    return worker


# Only an accepted offer is paid by itself.


@pytest.mark.parametrize("ended", [False, True])
def test_a_reading_for_an_offer_that_was_not_accepted_is_kept_as_surplus(campaign, ended):
    worker = make_worker(campaign)
    offer = make_offer(make_task(campaign), worker)
    if ended:
        responding.decline(worker=worker, offer_id=offer.pk)

    reading = submit(worker, offer)

    assert (reading.state, reading.unasked, fresh(offer.task).state) == ("surplus", True, "open")
    assert (fresh(campaign).reserved, earnings(worker=worker).pending) == (0, 0)
    assert not counted(campaign, {"approved": False})
    assert_books_balance(campaign)
    review.approve_readings(campaign=campaign, readings=Reading.objects.all())
    assert (earnings(worker=worker).owed, counted(campaign, {"approved": False}).count()) == (5, 1)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_withdrawn_offer_does_not_keep_a_price_that_was_corrected(campaign, accepted):
    campaign.auto_approve = True
    campaign.save()
    worker = make_worker(campaign)
    offer = make_offer(make_task(campaign, reward=Decimal(250)), worker, accepted=accepted)
    changes.reprice_tasks(campaign=campaign, tasks=campaign.tasks.all(), reward=Decimal("2.50"))
    shifts.end_shift(worker=worker)

    reading = submit(worker, offer)

    assert (reading.state, reading.reward) == (
        "approved" if accepted else "surplus",
        Decimal("2.50"),
    )
    assert earnings(worker=worker).owed == (Decimal("2.50") if accepted else 0)
    assert_books_balance(campaign)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_late_reading_with_no_time_is_judged_by_when_it_came(campaign, accepted):
    worker = make_worker(campaign)
    offer = make_offer(make_task(campaign), worker, accepted=accepted)
    responding.decline(worker=worker, offer_id=offer.pk)
    lifecycle.set_state(campaign=campaign, state="closed")
    advance(campaign, days=20)
    assert (submit(worker, offer).state, fresh(campaign).reserved) == ("surplus", 0)


def test_an_offer_given_back_before_it_opened_is_not_paid(campaign):
    """Or a cheat could hold many routes at once, each of them possible alone."""
    worker = make_worker(campaign)
    later = {"starts_in": timedelta(minutes=20), "appointed": True}
    offer = make_offer(make_task(campaign), worker, accepted=True, **later)
    shifts.end_shift(worker=worker)
    advance(campaign, minutes=21)
    assert submit(worker, offer).state == "surplus"


def test_a_report_does_not_make_an_offer_that_was_given_back_payable(campaign):
    worker = make_worker(campaign)
    later = {"starts_in": timedelta(minutes=20), "appointed": True}
    offer = make_offer(make_task(campaign), worker, accepted=True, **later)
    shifts.end_shift(worker=worker)
    advance(campaign, minutes=21)
    with refused(Code.OFFER_GONE):
        reports.report_impossible(worker=worker, offer_id=offer.pk)
    assert submit(worker, offer).state == "surplus"


def test_a_backdated_reading_for_an_offer_given_back_is_not_paid_once_closed(campaign):
    worker, then = make_worker(campaign), campaign.now()
    offer = make_offer(make_task(campaign), worker, accepted=True)
    responding.decline(worker=worker, offer_id=offer.pk)
    lifecycle.set_state(campaign=campaign, state="closed")
    advance(campaign, days=20)
    assert submit(worker, offer, taken_at=then).state == "surplus"


def test_readings_that_nobody_asked_for_wait_on_the_phone_past_a_dozen(campaign):
    worker = make_worker(campaign)
    *first, last = [make_offer(task, worker) for task in grid(campaign, MOST_UNASKED + 1)]
    for offer in first:
        submit(worker, offer)
    with refused(Code.THROTTLED):
        submit(worker, last)
    review.reject_readings(campaign=campaign, readings=Reading.objects.all())
    assert submit(worker, last).state == "surplus"


# No stop opens sooner than it could be reached.


@pytest.mark.slow
def test_a_cheat_who_hops_from_site_to_site_gets_no_more_than_the_trips_allow(campaign):
    campaign.auto_approve = True
    campaign.save()
    grid(campaign, 48, spacing=0.008)
    cheat = make_worker(campaign, mode="car", speed_kmh=200, cost_per_km=0, privacy="light")
    shift = {"privacy": "light", "mode": "car", "speed_kmh": 200, "cost_per_km": 0}
    for _ in range(30):
        for offer in take_offers(campaign, cheat):
            with suppress(Problem):
                submit(refreshed(cheat), offer)
        with suppress(Problem):
            until = campaign.now() + timedelta(hours=8)
            shifts.check_in(worker=refreshed(cheat), lat_e3=None, lon_e3=None, until=until, **shift)
        advance(campaign, seconds=30)

    done = list(campaign.readings.order_by("taken_at", "offer__opens_at"))
    assert 3 <= len(done) <= 9
    for earlier, later in pairwise(done):
        first, second = earlier.task.site, later.task.site
        hours = distance_km(first.lat, first.lon, second.lat, second.lon) / 80
        gap = later.offer.opens_at - earlier.offer.opens_at
        assert gap.total_seconds() >= 75 + 3600 * hours - 0.01


def route_of_a_walker(campaign):
    campaign.lead_minutes = 240
    campaign.save()
    for step in range(4):
        make_task(campaign, lat=LAT + 0.003 * step, duration_s=600)
    worker = make_worker(campaign, mode="walk")
    return worker, take_offers(campaign, worker)


def test_an_honest_worker_who_is_twice_as_quick_as_planned_never_waits(campaign):
    worker, route = route_of_a_walker(campaign)
    assert len(route) == 4
    with refused(Code.TOO_EARLY):
        submit(worker, route[1])
    for offer in route:
        arrival = route[0].starts_at + (offer.starts_at - route[0].starts_at) / 2
        assert offer.opens_at <= arrival
        advance(campaign, seconds=(arrival - campaign.now()).total_seconds())
        assert submit(refreshed(worker), offer).state == "submitted"


def test_a_locked_gate_costs_none_of_its_tasks_time_and_earns_nothing(campaign):
    worker, route = route_of_a_walker(campaign)
    advance(campaign, seconds=(route[0].opens_at - campaign.now()).total_seconds())
    reports.report_impossible(worker=worker, offer_id=route[0].pk)
    assert (route[1].opens_at - fresh(route[1]).opens_at).total_seconds() == pytest.approx(150)
    assert submit(refreshed(worker), route[0]).state == "surplus"


def test_giving_a_stop_back_lets_the_next_open_sooner(campaign):
    worker, route = route_of_a_walker(campaign)
    responding.decline(worker=worker, offer_id=route[1].pk)
    assert route[0].opens_at < fresh(route[2]).opens_at < route[2].opens_at
    assert fresh(route[2]).opens_at < fresh(route[3]).opens_at < route[3].opens_at


@pytest.mark.parametrize(
    ("claim", "speed", "cost"),
    [
        ({"mode": "walk", "speed_kmh": 200, "cost_per_km": 0}, 9, 0.15),
        ({"mode": "car", "speed_kmh": 0.5, "cost_per_km": 2}, 10, 2),
        ({"mode": "bike", "speed_kmh": 18}, 18, None),
    ],
)
def test_claims_are_held_to_what_is_plausible(campaign, claim, speed, cost):
    shift = make_worker(campaign, **claim).check_in
    assert (shift.speed_kmh, shift.cost_per_km) == (speed, cost)


# New accounts.


def test_a_new_account_holds_one_outing_until_a_reading_is_approved(campaign):
    campaign.lead_minutes = 600
    campaign.save()
    grid(campaign, 30, spacing=0.0005, duration_s=60)
    worker = make_worker(campaign)
    outing = take_offers(campaign, worker)
    assert len(outing) == OUTING
    advance(campaign, minutes=25)
    for offer in outing:
        submit(refreshed(worker), offer)
    assert not take_offers(campaign, worker)
    assert (outing_full(worker), awaiting_review(campaign)) == (True, 1)

    first = campaign.readings.filter(offer=outing[0])
    review.approve_readings(campaign=campaign, readings=first)
    assert (outing_full(worker), awaiting_review(campaign)) == (False, 0)
    assert len(take_offers(campaign, worker)) > OUTING


def test_late_readings_do_not_get_round_the_outing(campaign):
    worker, lapsed = make_worker(campaign), []
    for task in grid(campaign, OUTING + 2):
        lapsed.append(make_offer(task, worker, accepted=True))
    advance(campaign, hours=1)
    sweep(campaign)
    states = [submit(refreshed(worker), offer).state for offer in lapsed]
    assert states == ["submitted"] * OUTING + ["surplus"] * 2


def test_a_phone_that_polls_before_it_sends_its_offline_readings_loses_nothing(campaign):
    worker = make_worker(campaign)
    lapsed = [make_offer(task, worker, accepted=True) for task in grid(campaign, OUTING)]
    advance(campaign, hours=1)
    sweep(campaign)
    newer = [make_offer(task, worker) for task in grid(campaign, 3)]
    assert {submit(refreshed(worker), offer).state for offer in lapsed} == {"submitted"}
    assert {fresh(offer).state for offer in newer} == {"cancelled"}
    assert_books_balance(campaign)


@pytest.mark.parametrize(("budget", "most"), [(None, 10), (Decimal(65), 6)])
@pytest.mark.slow
def test_late_readings_do_not_get_round_the_joint_share(campaign, budget, most):
    make_proven(campaign)
    Campaign.objects.update(budget=budget)
    lapsed = []
    for task in grid(campaign, 20):
        lapsed.append(make_offer(task, accepted=True))
        responding.decline(worker=lapsed[-1].worker, offer_id=lapsed[-1].pk)
    states = [submit(fresh(offer.worker), offer).state for offer in lapsed]
    assert states.count("submitted") == most


@pytest.mark.parametrize("days_away", [1, 10])
def test_work_is_kept_only_for_a_proven_worker_who_takes_part_and_all_are_told(campaign, days_away):
    make_proven(campaign)
    advance(campaign, days=days_away)
    grid(campaign, 4)
    crowd = [make_worker(campaign) for _ in range(4)]
    kept = days_away == 1
    assert len(take_offers(campaign, *crowd)) == (2 if kept else 4)
    assert profile(refreshed(crowd[0]))["newcomers_full"] == kept
    assert ("hold their half" in Publisher(campaign, "viewer").see("live").text) == kept


def test_a_worker_stays_proven_after_the_purge(campaign):
    worker = make_proven(campaign)
    advance(campaign, days=31)
    retention.purge(campaign)
    assert fresh(worker).proven


@pytest.mark.parametrize("leaving", [False, True])
@pytest.mark.slow
def test_forty_new_accounts_leave_half_of_the_work_to_proven_workers(campaign, leaving):
    proven = make_proven(campaign)
    shifts.end_shift(worker=proven)
    grid(campaign, 60)
    for _ in range(2):
        crowd = [make_worker(campaign) for _ in range(20)]
        taken = take_offers(campaign, *crowd) + take_offers(campaign, *crowd)
        if leaving:
            advance(campaign, minutes=30)
            for offer in {offer.pk: offer for offer in taken}.values():
                submit(fresh(offer.worker), offer)
            for worker in crowd:
                enrolment.erase(worker=worker)

    assert 30 <= campaign.tasks.filter(state="open").count() <= 40
    until = campaign.now() + timedelta(hours=2)
    place = {"lat_e3": round(LAT * 1e3), "lon_e3": round(LON * 1e3), "privacy": "standard"}
    shifts.check_in(worker=refreshed(proven), mode="bike", until=until, **place)
    assert take_offers(campaign, proven)


def test_new_accounts_leave_half_of_the_budget_too(campaign):
    shifts.end_shift(worker=make_proven(campaign))
    campaign.budget = Decimal(45)
    campaign.save()
    grid(campaign, 30)
    crowd = [make_worker(campaign) for _ in range(10)]
    take_offers(campaign, *crowd)
    take_offers(campaign, *crowd)
    assert fresh(campaign).reserved == 20


@pytest.mark.parametrize(("tasks", "with_proven"), [(100, False), (200, True)])
@pytest.mark.slow
def test_a_hall_of_a_hundred_new_volunteers_all_get_work(campaign, tasks, with_proven):
    if with_proven:
        shifts.end_shift(worker=make_proven(campaign))
    grid(campaign, tasks, spacing=0.0005)
    hall = [make_worker(campaign) for _ in range(100)]
    busy = {offer.worker_id for offer in take_offers(campaign, *hall)}
    assert len(busy) == 100


# Reports and blocking.


def report(campaign, worker, accepted=True, note="Locked"):
    offer = make_offer(make_task(campaign), worker, accepted=accepted)
    reports.report_impossible(worker=worker, offer_id=offer.pk, note=note)
    return fresh(offer.task.site)


def test_a_new_account_puts_three_sites_on_hold_and_its_other_reports_are_only_passed_on(campaign):
    grid(campaign, 40)
    worker = make_worker(campaign)
    sites = [report(campaign, worker) for _ in range(5)]
    assert [site.impossible for site in sites] == [True] * 3 + [False] * 2
    assert {(site.reported, site.impossible_note) for site in sites} == {(True, "Locked")}
    assert sites[-1].tasks.get().state == "open"
    assert_books_balance(campaign)


def test_new_accounts_together_put_a_fifth_of_the_sites_on_hold(campaign):
    grid(campaign, 30)
    held = [report(campaign, make_worker(campaign)).impossible for _ in range(20)]
    assert sum(held) == 10


def test_a_proven_worker_puts_ten_sites_on_hold_in_a_day(campaign):
    worker = make_proven(campaign)
    assert sum(report(campaign, worker).impossible for _ in range(12)) == 10


def test_a_report_holds_nothing_without_accepting_or_waiting(campaign):
    worker = make_worker(campaign)
    assert not report(campaign, worker, accepted=False).impossible
    later = {"starts_in": timedelta(minutes=20), "appointed": True}
    offer = make_offer(make_task(campaign), worker, accepted=True, **later)
    with refused(Code.TOO_EARLY):
        reports.report_impossible(worker=worker, offer_id=offer.pk)


def test_whoever_wrote_the_report_that_is_shown_can_be_blocked(campaign):
    first, second = make_worker(campaign), make_worker(campaign)
    task = make_task(campaign, readings_wanted=2)
    for worker, offer in [(each, make_offer(task, each, True)) for each in (first, second)]:
        reports.report_impossible(worker=worker, offer_id=offer.pk, note=worker.pseudonym)

    blocking.block_reporter(site=task.site)

    assert fresh(task.site).impossible_note == first.pseudonym
    assert (fresh(first).blocked, fresh(second).blocked) == (True, False)
    enrolment.erase(worker=first)
    with refused(Code.CONFLICT):
        blocking.block_reporter(site=task.site)


@pytest.mark.parametrize("how", ["expiry", "decline", "end of shift", "release"])
def test_whoever_abandons_a_task_can_be_blocked(campaign, how):
    declining, worker, task = make_worker(campaign), make_worker(campaign), make_task(campaign)
    responding.decline(worker=declining, offer_id=make_offer(task, declining).pk)
    offer = make_offer(task, worker, accepted=True)
    with refused(Code.CONFLICT):
        blocking.block_abandoner(task=task)
    {
        "expiry": lambda: (advance(campaign, hours=1), sweep(campaign)),
        "decline": lambda: responding.decline(worker=worker, offer_id=offer.pk),
        "end of shift": lambda: shifts.end_shift(worker=worker),
        "release": lambda: changes.release_tasks(campaign=campaign, tasks=campaign.tasks.all()),
    }[how]()

    blocking.block_abandoner(task=task)

    assert (fresh(worker).blocked, fresh(declining).blocked) == (True, False)


def test_the_purge_never_pays_a_blocked_account(campaign):
    worker = make_worker(campaign)
    readings = [make_reading(make_task(campaign), worker) for _ in range(3)]
    blocking.block_author(reading=readings[0])
    advance(campaign, days=31)

    retention.purge(campaign)

    assert (earnings(worker=worker).owed, fresh(campaign).spent) == (0, 0)
    review.approve_readings(campaign=campaign, readings=Reading.objects.all())
    assert (earnings(worker=worker).owed, fresh(campaign).reserved) == (0, 0)
    assert_books_balance(campaign)
