import time

import numpy as np

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings.outliers import LIMIT, outliers_of, score
from tests.support.factories import LEVEL, bare_reading, make_task


def flagged(values, *groupings):
    values = np.array(values, float)
    return np.flatnonzero(score(values, [*groupings, np.zeros_like(values)])[0] > LIMIT).tolist()


def test_a_slip_is_caught_though_it_would_be_ordinary_at_another_site():
    rng, tasks = np.random.default_rng(0), np.repeat(np.arange(2000.0), 3)
    levels = np.repeat(rng.normal(62, 10, 2000), 3) + rng.normal(0, 1.5, 6000)
    slips = np.arange(0, 6000, 150)
    levels[slips] += 15

    found = set(flagged(levels, tasks))

    assert found >= set(slips)
    assert len(found) - len(slips) <= 12  # two false alarms in a thousand
    assert len(set(flagged(levels)) & set(slips)) < 5  # against the whole campaign, it passes


def test_too_few_or_equal_values_raise_no_flag():
    assert flagged([]) == flagged([50, 120]) == flagged([3] * 20) == []
    assert flagged([3] * 20 + [90]) == [20]


def test_rejected_readings_and_other_units_do_not_count(campaign):
    task, decibels = make_task(campaign), campaign.current_form()
    pascals = publish_form(campaign=campaign, fields=[LEVEL | {"unit": "Pa"}])
    rows = [(decibels, level) for level in (60, 61, 59, 62, 58, 60, 130)] + [(pascals, 0.02)]
    made = Reading.objects.bulk_create(
        [bare_reading(task, form=form, answers={"level": level}) for form, level in rows]
        + [bare_reading(task, form=decibels, answers={"note": "No number"})]
    )
    assert outliers_of(campaign) == {made[6].pk: [("level", 60, "task")]}

    Reading.objects.filter(pk=made[6].pk).update(state="rejected")

    assert outliers_of(campaign) == {}


def test_a_large_campaigns_outliers_are_kept_for_a_minute(campaign, monkeypatch):
    monkeypatch.setattr("crowdveil.campaigns.readings.outliers.LARGE", 5)
    task = make_task(campaign)
    *_, slip = Reading.objects.bulk_create(
        bare_reading(task, answers={"level": level}) for level in (60, 61, 59, 62, 58, 130)
    )
    assert list(outliers_of(campaign)) == [slip.pk]
    Reading.objects.filter(pk=slip.pk).update(state="rejected")
    assert list(outliers_of(campaign)) == [slip.pk]
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert outliers_of(campaign) == {}
