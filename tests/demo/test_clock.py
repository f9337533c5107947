"""The demo's clock leaps, and the live page must not take that for trouble."""

from assignment.cities import synthetic_day
from crowdveil.demo.day import LONGEST_STEP, DemoDay
from crowdveil.dispatch.live import on_shift, silent
from tests.support.factories import make_user, make_worker


def test_no_phone_shows_as_silent_after_a_long_step(db):
    make_user(username="admin")
    day = DemoDay(synthetic_day(seed=1, tasks=3, workers=1), "http://localhost")
    make_worker(day.campaign)
    day.move_clock(day.dawn, day.dawn + LONGEST_STEP)
    assert (on_shift(day.campaign).count(), silent(day.campaign).count()) == (1, 0)
