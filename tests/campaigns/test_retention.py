from datetime import timedelta

import pytest

from assignment.offers import UNACCEPTED_KEPT
from benchmarks.privacy import homes, month
from crowdveil.campaigns.models import Campaign, CheckIn, Offer
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.readings.review import approve_readings
from crowdveil.campaigns.workers import shifts
from crowdveil.campaigns.workers.blocking import block_author
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.celery import app
from crowdveil.core.problems import Code
from crowdveil.dispatch import jobs
from tests.support.books import assert_books_balance
from tests.support.factories import advance, fresh, make_offer, make_reading, make_task, make_worker
from tests.support.refusals import refused

pytestmark = pytest.mark.usefixtures("eager_jobs")


def test_points_and_links_go_when_their_time_is_up_and_no_sooner(campaign):
    old = make_reading(make_task(campaign))
    advance(campaign, days=2)
    recent = make_reading(make_task(campaign))
    advance(campaign, days=campaign.retention_days - 1)

    jobs.purge_all()

    assert [offer.reading for offer in Offer.objects.all()] == [recent]
    assert [check_in.worker for check_in in CheckIn.objects.all()] == [recent.offer.worker]
    with refused(Code.CONFLICT):
        block_author(reading=fresh(old))


def test_a_reading_that_nobody_reviewed_is_paid_before_its_link_goes(campaign):
    worker = make_worker(campaign)
    reading = make_reading(make_task(campaign), worker)
    advance(campaign, days=31)

    jobs.purge_all()

    assert (earnings(worker=worker).owed, fresh(reading).state) == (5, "submitted")
    assert (fresh(worker).check_in, fresh(worker).last_seen_at) == (None, None)
    approve_readings(campaign=campaign, readings=campaign.readings.all())
    assert earnings(worker=worker).owed == 5
    assert_books_balance(campaign)


def test_a_check_in_at_a_tasks_site_goes_with_that_tasks_offer(campaign):
    worker = make_worker(campaign)
    make_reading(make_task(campaign), worker)
    advance(campaign, days=campaign.retention_days - 3)
    shift = {"privacy": "standard", "mode": "bike", "until": campaign.now() + timedelta(hours=1)}
    shifts.check_in(worker=worker, lat_e3=None, lon_e3=None, **shift)
    for days, left in ((2, 1), (2, 0)):
        advance(campaign, days=days)
        jobs.purge_all()
        assert CheckIn.objects.exclude(site=None).count() == left


def test_offers_that_were_let_go_are_only_a_count_after_a_day(campaign):
    record = campaign.rounds.create(at=campaign.now())

    def declined(**kind):
        offer = make_offer(make_task(campaign), **kind)
        return responding.decline(worker=offer.worker, offer_id=offer.pk)

    declined(appointed=True)
    make_offer(make_task(campaign))  # and left to expire
    stay = {declined(appointed=False), declined(appointed=True, accepted=True)}
    Offer.objects.update(round=record)
    for hours, left in ((1, 4), (22, 4), (3, 2)):
        advance(campaign, hours=hours)
        jobs.purge_all()
        assert Offer.objects.count() == left
    assert (set(Offer.objects.all()), fresh(record).let_go) == (stay, 2)
    assert_books_balance(campaign)


def test_the_homes_benchmark_forgets_no_more_than_the_server():
    assert (month.DAYS - homes.FORGOTTEN_BEFORE) * 86_400 >= UNACCEPTED_KEPT
    assert Campaign().retention_days <= month.DAYS - homes.PURGED_BEFORE


def test_rounds_go_with_the_offers_that_they_made(campaign):
    campaign.rounds.create(at=campaign.now())
    advance(campaign, days=31)
    recent = campaign.rounds.create(at=campaign.now() - timedelta(days=6))
    jobs.purge_all()
    assert list(campaign.rounds.all()) == [recent]


def test_the_purge_is_on_the_schedule():
    app.finalize()
    assert jobs.purge_all.name in {entry["task"] for entry in app.conf.beat_schedule.values()}
