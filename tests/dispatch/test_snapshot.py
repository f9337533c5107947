"""What a round tells the policy must be what the database holds."""

import uuid
from datetime import timedelta
from decimal import Decimal

import pytest

from crowdveil.campaigns.models import Offer, Worker
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.tasks.changes import release_tasks, reprice_tasks
from crowdveil.campaigns.workers import shifts
from crowdveil.dispatch.snapshot import REACTION_SECONDS, read_snapshot
from tests.support.factories import (
    LAT,
    LON,
    advance,
    fresh,
    make_campaign,
    make_offer,
    make_reading,
    make_task,
    make_worker,
    set_clock,
)


def snapshot(campaign):
    return read_snapshot(fresh(campaign), campaign.now())


def row(table, index=0):
    return {name: values[index] for name, values in vars(table).items()}


def check_in_again(worker, lat_e3=30267, **changes):
    until = worker.check_in.ends_at + timedelta(minutes=1)
    shift = {"lon_e3": -97743, "privacy": "standard", "mode": "bike", "until": until} | changes
    shifts.check_in(worker=worker, lat_e3=lat_e3, **shift)


def test_tasks_and_workers_arrive_as_they_are_stored(campaign):
    campaign.budget, campaign.min_pay = Decimal(20), Decimal("0.5")
    campaign.save()
    opens = campaign.now() + timedelta(seconds=61, milliseconds=250)
    task = make_task(campaign, lat=1.5, lon=-2.5, opens_at=opens, priority=2, readings_wanted=3)
    make_task(campaign, value=Decimal("6.10"))
    worker = make_worker(campaign, privacy="strong", mode="walk", max_tasks=4)
    make_offer(task)

    pools, now = snapshot(campaign).pools, campaign.now().timestamp()

    assert row(pools.tasks) == {
        **{"lat": 1.5, "lon": -2.5, "duration": 300, "reward": 5, "value": 15, "slots": 2},
        **{"published": now - 3600, "opens": now + 61.25, "closes": now + 18_000, "skills": 0},
    }
    assert pools.tasks.value[1] == 6.1
    expected = {"lat": LAT, "lon": LON, "noise_m": 500, "speed_kmh": 4.5, "max_tasks": 4}
    expected |= {"start": now + REACTION_SECONDS, "end": now + 8 * 3600, "cost_per_km": 0.3}
    index = snapshot(campaign).worker_ids.searchsorted(worker.pk)
    assert row(pools.workers, index).items() >= expected.items()
    assert (pools.rules.budget, pools.rules.min_pay) == (pytest.approx(15, abs=0.005), 0.5)


def test_only_tasks_with_a_free_slot_within_a_shift_are_pooled(campaign):
    worker, now = make_worker(campaign), campaign.now()
    free = make_task(campaign)
    make_reading(make_task(campaign), worker)
    make_task(campaign, closes_at=now - timedelta(seconds=1))
    make_task(campaign, opens_at=now + timedelta(hours=9), closes_at=now + timedelta(hours=10))
    make_task(campaign, cancelled=True)
    make_task(make_campaign())

    taken = snapshot(campaign)

    assert (taken.task_ids.tolist(), len(taken.pools.recent)) == ([free.pk], 4)


def test_recent_work_counts_in_full_however_much_of_it_was_taken(campaign):
    make_offer(make_task(campaign, readings_wanted=3))
    make_reading(make_task(campaign), make_worker(campaign))
    pools = snapshot(campaign).pools
    assert (pools.tasks.slots.tolist(), pools.recent.slots.tolist()) == ([2], [3, 1])


def test_a_silent_phone_is_left_out_until_it_polls(campaign):
    worker = make_worker(campaign)
    advance(campaign, minutes=6)
    assert snapshot(campaign) is None
    responding.poll(worker=worker)
    assert snapshot(campaign).worker_ids.tolist() == [worker.pk]


def test_a_worker_starts_from_the_last_stop_that_they_hold(campaign):
    worker = make_worker(campaign, max_tasks=3)
    make_offer(make_task(campaign, lat=31), worker, starts_in=timedelta(minutes=10))
    last = make_offer(make_task(campaign, lat=32), worker, starts_in=timedelta(minutes=40))

    seen = row(snapshot(campaign).pools.workers)

    assert (seen["lat"], seen["noise_m"], seen["held"], seen["max_tasks"]) == (32, 0, 45 * 60, 1)
    assert seen["start"] == last.starts_at.timestamp() + 300


def test_a_worker_stays_at_their_last_task_until_they_check_in_again(campaign):
    worker = make_worker(campaign)
    make_reading(make_task(campaign, lat=31), worker)
    declined = make_offer(make_task(campaign, lat=32), worker, starts_in=timedelta(minutes=9))
    responding.decline(worker=worker, offer_id=declined.pk)
    seen = snapshot(campaign).pools.workers
    assert (seen.lat[0], seen.noise_m[0]) == (31, 0)

    check_in_again(worker, lat_e3=33_000)

    seen = snapshot(campaign).pools.workers
    assert (seen.lat[0], seen.noise_m[0]) == (33, 250)


def test_unaccepted_offers_count_against_the_point_for_a_day_however_it_is_resent(campaign):
    worker = make_worker(campaign)
    for accepted in (False, False, True):
        offer = make_offer(make_task(campaign), worker, accepted, appointed=True)
        responding.decline(worker=worker, offer_id=offer.pk)
    counts = []
    for lat_e3 in (30267, 30300, 30267):
        check_in_again(worker, lat_e3)
        counts.append(snapshot(campaign).pools.workers.unaccepted[0])
    advance(campaign, hours=24, seconds=1)
    check_in_again(worker, until=campaign.now() + timedelta(hours=1))

    assert [*counts, snapshot(campaign).pools.workers.unaccepted[0]] == [2, 0, 2, 0]


def test_a_task_is_barred_to_whoever_did_it_let_it_go_or_was_released_from_it(campaign):
    worker = make_worker(campaign)
    done, declined, released, repriced = (make_task(campaign, readings_wanted=2) for _ in range(4))
    make_reading(done, worker)
    responding.decline(worker=worker, offer_id=make_offer(declined, worker).pk)
    make_offer(released, worker)
    release_tasks(campaign=campaign, tasks=campaign.tasks.all())
    make_offer(repriced, worker)
    reprice_tasks(campaign=campaign, tasks=campaign.tasks.all(), reward=Decimal(9))

    taken = snapshot(campaign)

    barred = sorted(taken.ids(taken.pools.barred).tolist())
    assert barred == [[worker.pk, task.pk] for task in (done, declined, released)]


def test_skills_match_as_sets_whatever_their_case(campaign):
    needs = [[], ["Drone"], ["drone", "boat"], ["diving"], ["boat", "diving", "caving"]]
    has = [[], ["drone", "chess"], ["boat", "DRONE"]]
    for skills in needs:
        make_task(campaign, skills=skills)
    for skills in has:
        make_worker(campaign, skills=skills)

    pools = snapshot(campaign).pools

    able = [[not task & ~worker for task in pools.tasks.skills] for worker in pools.workers.skills]
    assert sorted(able) == [[1, 0, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 0, 0]]


def test_in_an_unpaid_campaign_priority_is_worth_and_distance_the_limit(db):
    campaign = set_clock(make_campaign(paid=False, max_leg_km=2, budget=Decimal(0)))
    make_task(campaign, priority=3)
    make_worker(campaign)
    make_worker(campaign, max_leg_km=1)
    pools = snapshot(campaign).pools
    assert (pools.tasks.reward[0], pools.tasks.value[0], pools.rules.paid) == (0, 3, False)
    assert sorted(pools.workers.max_leg_km) == [1, 2]


def test_more_stored_skills_than_there_are_bits_stop_no_round(campaign):
    skills = [f"skill {number:02}" for number in range(70)]
    for skill in skills:
        make_task(campaign, skills=[skill])
    make_worker(campaign, skills=skills)
    pools = snapshot(campaign).pools
    assert sum(not task & ~pools.workers.skills[0] for task in pools.tasks.skills) == 62


def test_a_worker_who_is_late_for_a_stop_is_not_idle(campaign):
    make_offer(make_task(campaign), accepted=True)
    advance(campaign, minutes=20)
    campaign.workers.update(last_seen_at=campaign.now())
    assert snapshot(campaign).pools.workers.held[0] > 0


@pytest.mark.parametrize(
    ("taken", "arrives", "free"), [(3, 3, 25), (12, 12, 32), (5, 12, 25), (8, 12, 28)]
)
def test_a_late_reading_delays_the_stops_that_its_worker_holds(campaign, taken, arrives, free):
    """The first stop is planned to end at minute 5, and two more of ten minutes each follow."""
    worker, began = make_worker(campaign), campaign.now()
    for minute in (10, 20):
        offer = make_offer(make_task(campaign), worker, True, timedelta(minutes=minute))
        Offer.objects.filter(pk=offer.pk).update(set_off_at=offer.starts_at - timedelta(minutes=5))
    first = make_offer(make_task(campaign), worker, accepted=True)
    make_task(campaign)
    advance(campaign, minutes=arrives)
    submit_reading(
        worker=worker,
        offer_id=first.pk,
        reading_id=uuid.uuid4(),
        form_version=campaign.current_form().version,
        answers={},
        photos={},
        taken_at=began + timedelta(minutes=taken),
    )
    Worker.objects.update(last_seen_at=campaign.now())
    assert snapshot(campaign).pools.workers.start[0] == began.timestamp() + 60 * free
