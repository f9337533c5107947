"""Through real rounds: no work is saved for one worker while others stand idle."""

import numpy as np
import pytest

from assignment.geo import moved
from assignment.policies import policy_names
from crowdveil.campaigns.models import Offer
from crowdveil.campaigns.offers import responding
from crowdveil.dispatch.rounds import run_round
from tests.support.books import assert_books_balance
from tests.support.factories import (
    LAT,
    LON,
    advance,
    make_campaign,
    make_task,
    make_worker,
    set_clock,
)

pytestmark = pytest.mark.parametrize("policy", policy_names())


def thirty_tasks_nearby(policy):
    campaign = set_clock(make_campaign(policy=policy))
    north_km, east_km = np.random.default_rng(0).uniform(-1, 1, (2, 30))
    for lat, lon in zip(*moved(LAT, LON, north_km, east_km), strict=True):
        make_task(campaign, lat=lat, lon=lon)
    return campaign


def with_offers(campaign):
    return set(campaign.offers.filter(ended_at=None).values_list("worker", flat=True))


@pytest.mark.slow
def test_five_cyclists_near_thirty_tasks_all_get_an_offer(db, policy):
    campaign = thirty_tasks_nearby(policy)
    cyclists = {make_worker(campaign).pk for _ in range(5)}

    assert run_round(campaign.pk).policy == policy

    assert with_offers(campaign) == cyclists
    assert_books_balance(campaign)


@pytest.mark.slow
def test_one_who_claims_free_travel_and_does_nothing_starves_nobody(db, policy):
    campaign = thirty_tasks_nearby(policy)
    cheat = make_worker(campaign, cost_per_km=0)
    run_round(campaign.pk)
    assert with_offers(campaign) == {cheat.pk}
    for offer in Offer.objects.order_by("starts_at"):
        responding.accept(worker=cheat, offer_id=offer.pk)
    advance(campaign, minutes=1)
    honest = {make_worker(campaign).pk for _ in range(5)}

    run_round(campaign.pk)

    assert with_offers(campaign) == honest | {cheat.pk}
    assert_books_balance(campaign)
