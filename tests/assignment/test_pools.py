import math

import pytest

from assignment.effort import Effort
from assignment.pools import Rules
from tests.assignment.cases import tasks_at, workers_at


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: tasks_at([0, 1], lat=[0, 91]), "tasks, row 2: lat must be"),
        (lambda: tasks_at([0], reward=math.nan), "reward must be a number"),
        (lambda: tasks_at([0], closes=math.inf), "closes must be a number"),
        (lambda: tasks_at([0], opens=10, closes=5), "closes before it opens"),
        (lambda: tasks_at([0], colour=1), "no column colour"),
        (lambda: workers_at([0], speed_kmh=0), "speed_kmh must be"),
        (lambda: workers_at([0], end_lat=1), "go together"),
        (lambda: Rules(budget=math.nan), "budget must be"),
        (lambda: Rules(detour=0.5), "detour must be"),
        (lambda: Effort(seconds=math.nan), "seconds must be"),
        (lambda: Effort(threads=0), "threads must be"),
    ],
)
def test_a_bad_value_is_refused_by_name(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
