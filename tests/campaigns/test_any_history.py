"""Whatever phones and publishers do, in any order, the counters match the rows."""

import random
import uuid
from contextlib import suppress
from decimal import Decimal

import pytest

from crowdveil.campaigns import retention
from crowdveil.campaigns.models import Worker
from crowdveil.campaigns.money import payouts
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.offers.offering import PlannedStop, make_offers
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.readings.undoing import undo_verdicts
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks import changes, reports
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.tasks.rescheduling import postpone_tasks
from crowdveil.campaigns.workers import blocking, enrolment
from crowdveil.core.problems import Problem
from tests.support.books import assert_books_balance
from tests.support.factories import advance, make_campaign, make_task, make_worker, set_clock


def act(campaign, rng):
    def one(rows):
        order = "check_in" if rows.model is Worker else "pk"  # workers' ids are random
        return rows.filter(
            pk=rng.choice([0, *rows.order_by(order).values_list("pk", flat=True)][-6:])
        )

    now = campaign.now()
    for worker in one(campaign.workers.all()):
        for task in one(campaign.tasks.all()):
            stop = PlannedStop(worker.pk, worker.check_in_id, task.pk, task.reward, now, now)
            make_offers(campaign=campaign, stops=[stop])
    if (offer := one(campaign.offers.all()).first()) is None:
        return
    mine = {"worker": offer.worker, "offer_id": offer.pk}
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    tasks = {"campaign": campaign, "tasks": campaign.tasks.filter(pk=offer.task_id)}
    readings = {"campaign": campaign, "readings": one(campaign.readings.all())}
    actions = [
        *[lambda: responding.accept(**mine), lambda: submit_reading(**mine, **content)] * 4,
        lambda: responding.decline(**mine),
        lambda: (reports.report_impossible(**mine), reports.reopen_site(site=offer.task.site)),
        lambda: (enrolment.erase(worker=offer.worker), make_worker(campaign)),
        lambda: (advance(campaign, minutes=20), sweep(campaign)),
        lambda: (changes.cancel_tasks(**tasks), make_task(campaign, readings_wanted=2)),
        lambda: changes.release_tasks(**tasks),
        lambda: changes.reprice_tasks(**tasks, reward=Decimal(rng.randrange(900)) / 100),
        lambda: changes.set_readings_wanted(**tasks, wanted=rng.randint(1, 4)),
        lambda: review.approve_readings(**readings),
        lambda: review.reject_readings(**readings),
        lambda: review.send_back_readings(**readings, note="Again"),
        *[lambda: undo_verdicts(**readings)] * 2,
        lambda: postpone_tasks(**tasks, days=rng.choice([-1, 1])),
        lambda: correct_site(campaign=campaign, site_id=offer.task.site_id, lat=rng.random()),
        lambda: review.pay_surplus(**readings),
        lambda: payouts.make_payout(campaign=campaign, everything=rng.random() < 0.5),
        lambda: (blocking.block_abandoner(task=offer.task), make_worker(campaign)),
    ]
    with suppress(Problem):
        rng.choice(actions)()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_books_balance_after_every_step(db, seed):
    rng = random.Random(seed)
    campaign = set_clock(make_campaign(budget=Decimal(30 + 20 * seed), auto_approve=seed == 1))
    for _ in range(4):
        make_worker(campaign)
        make_task(campaign, readings_wanted=3)

    for _ in range(90):
        act(campaign, rng)
        assert_books_balance(campaign)
    advance(campaign, days=1)
    sweep(campaign)
    advance(campaign, days=31)
    retention.purge(campaign)

    assert_books_balance(campaign)
    assert campaign.readings.count() > 3
    assert not campaign.offers.exists()
