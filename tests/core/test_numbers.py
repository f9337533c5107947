"""Reading whole columns of numbers, and sorting them by group, against the obvious ways."""

from datetime import timedelta

import numpy as np
import pytest
from django.db import connection

from crowdveil.campaigns.models import Reading
from crowdveil.core.db.numbers import Includes, NumberAt, WholeSeconds, read_numbers
from crowdveil.core.grouping import sort_within
from tests.support.factories import NOON, bare_reading, make_campaign, make_task

NUMBERS = [0.1 + 0.2, -1e-300, 1e15, 7, True, False, None]


@pytest.fixture
def stored(db):
    def stored(*answers):
        task, moment = make_task(make_campaign()), NOON + timedelta(seconds=0.75)
        Reading.objects.bulk_create(bare_reading(task, answers=x, taken_at=moment) for x in answers)
        return Reading.objects.all()

    return stored


def in_order(readings, column):
    found = read_numbers(readings, id="pk", column=column)
    return found["column"][found["id"].argsort()]


@pytest.mark.parametrize("old_sqlite", [False, True])
@pytest.mark.parametrize("key", ["level", "Größe.1", "2019"])
def test_every_digit_comes_back(stored, key, old_sqlite, monkeypatch):
    readings = stored(*({key: x, "sound": {key: x}} for x in NUMBERS), {})
    if old_sqlite and connection.vendor == "sqlite":
        monkeypatch.setattr(connection, "get_database_version", lambda: (3, 37, 2))
    for keys in ([key], ["sound", key]):
        found = in_order(readings, NumberAt("answers", *keys))
        np.testing.assert_equal(found, np.array([*NUMBERS, None], float))


def test_a_choice_is_found_alone_or_in_a_list(stored):
    answers = ["thé", "jam", ["jam", "thé"], ["thé 2"], None]
    found = in_order(stored(*({"q": x} for x in answers), {}), Includes("answers", "q", "thé"))
    np.testing.assert_equal(found, [1, 0, 1, 0, np.nan, np.nan])


def test_times_are_rounded_down_and_no_rows_give_empty_arrays(stored):
    readings = stored({})
    assert in_order(readings, WholeSeconds("taken_at")).tolist() == [NOON.timestamp()]
    for none in (readings.none(), readings.filter(late=True)):
        assert in_order(none, NumberAt("answers", "q")).tolist() == []


@pytest.mark.parametrize("apart", [1, 2**58])
@pytest.mark.parametrize("count", [0, 1, 500])
def test_sorting_within_groups(apart, count):
    rng = np.random.default_rng(count)
    groups, values = rng.integers(-3, 9, count) * apart, rng.integers(0, 20, count) / 4
    order, starts, sizes = sort_within(groups, values)
    pairs = list(zip(groups.tolist(), values.tolist(), strict=True))
    assert [pairs[row] for row in order] == sorted(pairs)
    expected = np.unique(np.sort(groups), return_index=True, return_counts=True)
    np.testing.assert_equal((starts, sizes), expected[1:])
