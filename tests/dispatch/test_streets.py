"""Rounds on a campaign's map."""

import shutil
import threading
from datetime import timedelta

import pytest

from assignment.reasons import Reason
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.dispatch import on_streets, tables
from crowdveil.dispatch.rounds import run_round
from crowdveil.maps import tables as making
from crowdveil.maps.requests import remove_map
from tests.support import bookings, towns
from tests.support.factories import advance, fresh, make_offer, make_task, make_worker
from tests.support.towns import NORTH_BANK, at, finish_jobs, give_map, town


@pytest.fixture(autouse=True)
def patient_process(monkeypatch, campaign):
    """A process that holds no table yet, and waits for one however slow the machine is."""
    monkeypatch.setattr(tables, "_holders", {})
    monkeypatch.setattr(tables, "WAIT_SECONDS", 600)
    campaign.lead_minutes = 600
    campaign.save()


def at_a_site(campaign, place=towns.SOUTH_BANK, **shift):
    """Returns a worker who is known to be there, as they hold a stop there."""
    worker = make_worker(campaign, **place, **shift)
    make_offer(make_task(campaign, **place), worker, accepted=True)
    return worker


def seconds_of(offer):
    return (offer.starts_at - offer.set_off_at).total_seconds()


def test_an_offer_goes_round_by_the_bridge_until_the_map_is_removed(campaign):
    worker = at_a_site(campaign, mode="walk", speed_kmh=5)
    across = make_task(campaign, **NORTH_BANK)
    give_map(campaign)
    assert run_round(campaign.pk).on_streets
    offer = across.offers.get()
    assert offer.km == pytest.approx(4.3, abs=0.01)
    assert seconds_of(offer) == pytest.approx(4.3 / 5 * 3600, abs=10)
    # The map may lack a bridge, so the form opens as soon as a straight line would allow.
    assert offer.opens_at < campaign.now() + timedelta(minutes=4)

    responding.decline(worker=worker, offer_id=offer.pk)
    remove_map(campaign=campaign)
    again = make_task(campaign, **NORTH_BANK)
    assert not run_round(campaign.pk).on_streets
    assert again.offers.get().km == pytest.approx(0.3 * campaign.detour, abs=0.01)


def test_a_booked_outing_keeps_to_the_bridge_when_a_stop_is_dropped(campaign):
    worker = make_worker(campaign, on_shift=False)
    for hours, place in enumerate((at(0, 1), NORTH_BANK)):
        opens = campaign.now() + timedelta(days=2, hours=1 + 2 * hours)
        make_task(campaign, **place, opens_at=opens, closes_at=opens + timedelta(hours=1))
    give_map(campaign)
    first, second = bookings.offered(worker, bookings.period(campaign, hours=5)).stops
    assert second.km == pytest.approx(3.3, abs=0.01)
    responding.decline(worker=worker, offer_id=first.pk)
    assert fresh(second).km > 4


def test_the_mode_that_a_worker_named_decides_and_not_their_speed(campaign):
    at_a_site(campaign, mode="bike", speed_kmh=6)
    task, far = make_task(campaign, **towns.UP_THE_PATH), make_task(campaign, **towns.FAR_AWAY)
    give_map(campaign)
    assert run_round(campaign.pk).offers == 0
    assert (fresh(task).reason, fresh(far).reason) == (Reason.OUT_OF_REACH, Reason.NO_STREET)
    runner = make_worker(campaign, mode="walk", speed_kmh=9)
    run_round(campaign.pk)
    assert task.offers.get().worker == runner


def test_a_worker_outside_the_map_comes_to_it_in_a_straight_line(campaign):
    make_worker(campaign, privacy="light", **at(-4, 1))
    task = make_task(campaign, **at(0, 2))
    give_map(campaign)
    assert run_round(campaign.pk).off_map == 1
    assert task.offers.get().km == pytest.approx(4 * campaign.detour + 1, abs=0.2)


def test_a_form_opens_in_time_for_a_walker_who_takes_a_fast_ferry(campaign):
    ferry = {"route": "ferry", "duration": "00:20", "interval": "00:05"}
    island = towns.ROAD, [(0, -150), (0, -151)]
    at_a_site(campaign, mode="walk")
    task = make_task(campaign, **at(0, -15), reward=50)
    give_map(campaign, town((ferry, [(0, 0), (0, -150)]), island))
    run_round(campaign.pk)
    offer = task.offers.get()
    assert 25 * 60 < seconds_of(offer) < 30 * 60
    assert offer.opens_at < campaign.now() + timedelta(minutes=20)


def test_a_new_site_waits_for_its_table_while_the_others_go_on(campaign):
    at_a_site(campaign)
    old = make_task(campaign, **at(0, 1))
    give_map(campaign)
    new = make_task(campaign, **NORTH_BANK, published_at=campaign.now())
    assert run_round(campaign.pk).on_streets
    assert (old.offers.count(), fresh(new).reason) == (1, Reason.AWAITS_STREETS)
    run_round(campaign.pk)  # which has nothing else to plan
    finish_jobs(campaign)
    run_round(campaign.pk)
    assert new.offers.get().km == pytest.approx(3.3, abs=0.01)


def test_a_moved_site_waits_for_its_table_like_a_new_one(campaign):
    at_a_site(campaign)
    task = make_task(campaign, **at(0, 1))
    give_map(campaign)
    correct_site(campaign=campaign, site_id=task.site_id, **NORTH_BANK)
    assert run_round(campaign.pk).on_streets
    assert fresh(task).reason == Reason.AWAITS_STREETS
    finish_jobs(campaign)
    run_round(campaign.pk)
    assert task.offers.get().km == pytest.approx(4.3, abs=0.01)


def test_a_new_site_whose_table_never_comes_is_planned_in_straight_lines(campaign):
    worker = at_a_site(campaign)
    give_map(campaign)
    new = make_task(campaign, **NORTH_BANK, published_at=campaign.now())
    advance(campaign, minutes=11)
    worker.last_seen_at = campaign.now()
    worker.save()
    assert not run_round(campaign.pk).on_streets
    assert new.offers.exists()


def test_rounds_go_on_while_another_machine_makes_its_own_table(campaign, monkeypatch):
    at_a_site(campaign)
    make_task(campaign, **NORTH_BANK, opens_at=campaign.now() + timedelta(hours=4), reward=0)
    give_map(campaign)
    shutil.rmtree(making.cache_folder())
    go_on, real = threading.Event(), making.street_travel
    monkeypatch.setattr(making, "street_travel", lambda *args: go_on.wait(60) and real(*args))
    monkeypatch.setattr(tables, "WAIT_SECONDS", 0)
    assert not run_round(campaign.pk).on_streets
    go_on.set()
    tables._holders[campaign.pk].loading.join()
    assert run_round(campaign.pk).on_streets


def test_a_map_that_storage_has_lost_leaves_rounds_in_straight_lines(campaign):
    at_a_site(campaign)
    task = make_task(campaign, **NORTH_BANK)
    give_map(campaign).file.delete(save=False)
    assert not run_round(campaign.pk).on_streets
    assert task.offers.exists()


def test_a_crowd_of_new_points_is_spread_over_rounds(campaign, monkeypatch):
    monkeypatch.setattr(on_streets, "FIRST_LEGS_SECONDS", -1)
    for east in (0, 1, 2):
        make_worker(campaign, **at(0, east))
    make_task(campaign, reward=0)
    give_map(campaign)
    assert [run_round(campaign.pk).workers for _ in range(3)] == [1, 2, 3]


def test_a_booked_outing_goes_round_by_the_bridge(campaign):
    make_task(campaign, **towns.SOUTH_BANK, closes_at=campaign.now() + timedelta(days=3))
    make_task(campaign, **NORTH_BANK, closes_at=campaign.now() + timedelta(days=3))
    give_map(campaign)
    worker = make_worker(campaign, on_shift=False)
    planned = bookings.offered(worker, bookings.period(campaign, hours=3), privacy="light")
    assert planned.stops[1].km == pytest.approx(4.3, abs=0.01)
