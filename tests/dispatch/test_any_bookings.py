"""Whatever workers and publishers do, in any order, bookings and the books stay consistent."""

import random
import uuid
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import Count

from crowdveil.campaigns import lifecycle, retention
from crowdveil.campaigns.models import Booking, Offer, Reading, Task
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.offers.probation import HOLDING, OUTING, on_probation
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.tasks import changes, reports
from crowdveil.campaigns.workers import booking, enrolment, shifts
from crowdveil.campaigns.workers.agenda import agenda
from crowdveil.campaigns.workers.site_starts import start_at_site
from crowdveil.core.problems import Problem
from crowdveil.dispatch.rounds import run_round
from tests.support.bookings import POINT, accept, book, period, send, tasks_on
from tests.support.books import assert_books_balance
from tests.support.factories import advance, fresh, make_campaign, make_worker, set_clock

pytestmark = pytest.mark.usefixtures("db", "eager_jobs")


def steps(campaign, worker, rng):
    task = rng.choice(list(Task.objects.order_by("pk")))
    one, until = Task.objects.filter(pk=task.pk), campaign.now() + timedelta(hours=2)
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    yield lambda: book(worker, period(campaign, rng.random() / 8, 1), weekly=rng.random() < 0.2)
    yield lambda: start_at_site(worker=worker, task_id=task.pk, mode="car", until=until)
    yield lambda: submit_reading(worker=worker, task_id=task.pk, mode="car", **content)
    yield lambda: shifts.check_in(worker=worker, mode="walk", until=until, **POINT)
    yield lambda: shifts.end_shift(worker=worker)
    yield lambda: changes.release_tasks(campaign=campaign, tasks=one)
    yield lambda: changes.reprice_tasks(campaign=campaign, tasks=one, reward=Decimal(4))
    yield lambda: changes.set_readings_wanted(campaign=campaign, tasks=one, wanted=1)
    yield lambda: review.reject_readings(campaign=campaign, readings=task.readings.all())
    yield lambda: review.approve_readings(campaign=campaign, readings=task.readings.all())
    yield from [lambda: advance(campaign, minutes=rng.choice([10, 25, 90]))] * 3
    for planned in agenda(worker)[-2:]:
        own = {"worker": worker, "booking_id": planned.booking.pk}
        yield lambda own=own: booking.plan_again(**own)
        if planned.stops:
            stop = rng.choice(planned.stops)
            yield from [lambda planned=planned: accept(worker, planned)] * (
                30 if planned.state == "offered" else 1
            )
            yield from [lambda stop=stop: send(worker, stop)] * 4
            yield lambda own=own: booking.cancel(**own)
            yield lambda stop=stop: responding.decline(worker=worker, offer_id=stop.pk)
            yield lambda stop=stop: reports.report_impossible(worker=worker, offer_id=stop.pk)


def assert_consistent(campaign, crew):
    assert_books_balance(campaign)
    for each in Booking.objects.all():
        open_states = set(each.offers.filter(ended_at=None).values_list("state", flat=True))
        assert open_states <= {each.state}
        assert open_states or each.state != "offered"
        assert (each.plan_at is not None) == (each.state in ("planning", "waiting"))
    done = Offer.objects.exclude(reading=None).values("worker", "task").annotate(times=Count("pk"))
    assert not done.filter(times__gt=1)
    for worker in crew:
        assert worker.offers.filter(HOLDING).count() <= OUTING or not on_probation(worker)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_any_history(seed):
    rng, campaign = random.Random(seed), set_clock(make_campaign(budget=Decimal(150)))
    for hours in (4, 30):
        tasks_on(campaign, 10, days=0, hours=hours, readings_wanted=2)
    crew = [make_worker(campaign, on_shift=False) for _ in range(3)]
    for worker in crew:
        book(worker, period(campaign, 0.02, 1))
    for turn in range(60):
        if turn % 3 == 0:
            run_round(campaign.pk)
        with suppress(Problem):
            rng.choice(list(steps(campaign, rng.choice(crew), rng)))()
        if turn % 4 == 0:
            assert_consistent(campaign, crew)
    enrolment.erase(worker=crew.pop())
    lifecycle.set_state(campaign=campaign, state="closed")
    assert_consistent(campaign, crew)
    advance(campaign, days=50)
    retention.purge(fresh(campaign))
    assert (fresh(campaign).reserved, Booking.objects.count()) == (0, 0)
    assert Reading.objects.exists()
