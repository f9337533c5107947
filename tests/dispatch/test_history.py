from datetime import timedelta

from crowdveil.dispatch.history import history_of, read_history
from crowdveil.dispatch.snapshot import read_snapshot
from tests.support.factories import (
    LAT,
    advance,
    make_offer,
    make_reading,
    make_task,
    make_worker,
)


def test_the_history_counts_by_site_and_hour_what_was_wanted_and_taken(campaign):
    done = make_task(campaign, readings_wanted=3)
    make_reading(done)
    make_offer(make_task(campaign, site=done.site))
    make_task(campaign, lat=LAT + 0.1)
    now, day = campaign.now(), timedelta(days=1)
    make_task(campaign, lat=LAT + 0.2, opens_at=now + day, closes_at=now + 2 * day)
    make_task(campaign, lat=LAT + 0.3, opens_at=now - 20 * day, closes_at=now - 15 * day)
    make_task(campaign, lat=LAT + 0.4, cancelled=True)
    advance(campaign, hours=2)
    history = read_history(campaign, campaign.now())
    by_site = sorted(zip(history.lat, history.wanted, history.taken, strict=True))
    assert by_site == [(LAT, 4, 2), (LAT + 0.1, 1, 0)]
    assert history.wanted_by_hour.tolist() == [5, 0, 0, 0]
    assert history.taken_by_hour.tolist() == [1, 0, 0]


def test_rounds_share_one_history_for_half_an_hour(campaign, django_assert_num_queries):
    make_task(campaign)
    make_worker(campaign)
    first = read_snapshot(campaign, campaign.now()).pools.history
    make_task(campaign)
    with django_assert_num_queries(0):
        assert history_of(campaign, campaign.now()) is first
    advance(campaign, minutes=31)
    assert (first.wanted.sum(), history_of(campaign, campaign.now()).wanted.sum()) == (1, 2)
