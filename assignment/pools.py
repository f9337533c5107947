"""The assignment problem as arrays: the tasks, the workers and a campaign's rules.

Times are seconds since the Unix epoch, distances kilometres, money the campaign's currency.
Needs only numpy, so the web process can import it.
"""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assignment.history import History
from assignment.outings import EARLY_SECONDS
from assignment.travel import MODES, Cells, GreatCircle, LegTable, Travel, mode_at
from privacy.posterior import ARRIVAL_MARGIN, SHORT_SHIFT_LENGTH, SHORT_SHIFT_MARGIN, SPREAD

if TYPE_CHECKING:
    from assignment.travel.on_streets import StreetTravel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

HOUR, DAY = 3600, 86_400
RECENT_SECONDS = 3 * HOUR
MAX_SKILLS = 63  # skills are the bits of an int64
UNLIMITED = 2**31 - 1
VALUE_PER_REWARD = 1.5


def column(low: float, high: float, *, default: float | None = None, dtype: type = float) -> Any:
    """Declares a column with its valid range. One whose default is NaN may hold NaN."""
    return field(metadata={"low": low, "high": high, "default": default, "dtype": dtype})


@dataclass(frozen=True)
class Columns:
    """Equally long arrays, one row per thing."""

    lat: Floats = column(-90, 90)
    lon: Floats = column(-180, 180)

    @classmethod
    def of(cls, **given: ArrayLike) -> Self:
        """Builds checked columns. Scalars are repeated, and optional columns may be left out."""
        if unknown := given.keys() - {spec.name for spec in fields(cls)}:
            raise ValueError(f"{cls.__name__} have no column {min(unknown)}")
        rows, columns = np.size(given["lat"]), {}
        for spec in fields(cls):
            values = given.get(spec.name, spec.metadata["default"])
            if values is None:
                raise ValueError(f"{cls.__name__} need the column {spec.name}")
            columns[spec.name] = np.full(rows, values, spec.metadata["dtype"])
        table = cls(**columns)
        table.check()
        return table

    def check(self) -> None:
        for spec in fields(self):
            values = getattr(self, spec.name)
            low, high, default = (spec.metadata[key] for key in ("low", "high", "default"))
            valid = (values >= low) & (values <= high)
            if default is not None and math.isnan(default):
                valid |= np.isnan(values)
            self.require(valid, f"{spec.name} must be a number from {low:g} to {high:g}")

    def require(self, valid: Bools, rule: str) -> None:
        if not valid.all():
            raise ValueError(f"{type(self).__name__.lower()}, row {valid.argmin() + 1}: {rule}")

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Tasks(Columns):
    published: Floats = column(-1e11, 1e12, default=0)
    opens: Floats = column(-1e11, 1e12)
    closes: Floats = column(-1e11, 1e12)  # the latest start
    duration: Floats = column(0, 1e9)
    reward: Floats = column(0, 1e12)
    value: Floats = column(0, 1e13)
    slots: Ints = column(0, 1000, default=1, dtype=np.int64)  # readings still wanted
    skills: Ints = column(0, 2**MAX_SKILLS - 1, default=0, dtype=np.int64)

    def check(self) -> None:
        super().check()
        self.require(self.opens <= self.closes, "the window closes before it opens")


@dataclass(frozen=True)
class Workers(Columns):
    """Workers as the planner sees them: where and when their next leg can start.

    For one who holds stops, that is the last held stop's site and the time that it ends.
    """

    start: Floats = column(-1e11, 1e12)
    end: Floats = column(-1e11, 1e12)
    speed_kmh: Floats = column(0.01, 2000)
    cost_per_km: Floats = column(0, 1e12)
    noise_m: Floats = column(0, 1e5, default=0)  # Laplace scale of lat and lon; 0 at a site
    held: Floats = column(0, 1e9, default=0)  # seconds of unfinished work already held
    skills: Ints = column(0, 2**MAX_SKILLS - 1, default=0, dtype=np.int64)
    max_tasks: Ints = column(0, UNLIMITED, default=UNLIMITED, dtype=np.int64)  # still to take
    max_leg_km: Floats = column(0, math.inf, default=math.inf)
    end_lat: Floats = column(-90, 90, default=math.nan)
    end_lon: Floats = column(-180, 180, default=math.nan)
    # 1 if the trip to the end place is made anyway, so that only a detour from it is a cost.
    homebound: Ints = column(0, 1, default=0, dtype=np.int64)
    # Offers made from this noisy point in the last day that were not accepted.
    unaccepted: Ints = column(0, UNLIMITED, default=0, dtype=np.int64)
    # 1 if `max_tasks` is a new account's limit, and not the worker's own choice.
    probation: Ints = column(0, 1, default=0, dtype=np.int64)
    mode: Ints = column(-1, len(MODES) - 1, default=-1, dtype=np.int64)  # -1 if it is not given
    # When the shift was announced, if that was ahead. In pools, only until it has an outing.
    booked: Floats = column(-1e11, 1e12, default=math.nan)

    @property
    def is_booked(self) -> Bools:
        return ~np.isnan(self.booked)

    @property
    def modes(self) -> Ints:
        """Returns each worker's index in MODES: as given, or else as their speed suggests."""
        return np.where(self.mode < 0, mode_at(self.speed_kmh), self.mode)

    def check(self) -> None:
        super().check()
        self.require(
            np.isnan(self.end_lat) == np.isnan(self.end_lon), "end_lat and end_lon go together"
        )


@dataclass(frozen=True)
class Rules:
    paid: bool = True  # if not, nobody need profit, and only max_leg_km limits a leg
    detour: float = 1.0  # street distance over great-circle distance, where there is no map
    queue_cost: float = 0.0  # per hour of unfinished work already held
    min_pay: float = 0.0  # least reward less cost at every stop
    publisher_weight: float = 1.0  # λ1
    worker_weight: float = 1.0  # λ2
    budget: float = math.inf  # what is neither spent nor reserved
    grace: float = 0.0  # seconds more for a first leg from a noisy point

    def __post_init__(self) -> None:
        for name in ("queue_cost", "min_pay", "publisher_weight", "worker_weight", "grace"):
            if not 0 <= getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be a number, zero or more")
        if not 1 <= self.detour <= 10:
            raise ValueError("detour must be from 1 to 10")
        if not self.budget >= 0:
            raise ValueError("budget must be a number, zero or more")

    @property
    def spendable(self) -> float:
        return self.budget if self.paid else math.inf

    def travel(self, streets: Travel | None = None) -> Travel:
        """Returns the travel model: the streets if there are any, or else great circles."""
        return streets or GreatCircle(self.detour)

    def prizes(self, tasks: Tasks) -> Floats:
        """Returns what each task adds to the objective, before the worker's cost."""
        profit = tasks.value - tasks.reward
        return self.publisher_weight * profit + self.worker_weight * tasks.reward


def no_pairs() -> Ints:
    return np.empty((0, 2), np.int64)


def among(pairs: Ints, worker_rows: Ints, task_rows: Ints) -> Ints:
    """Keeps the pairs whose worker and task are both in the (sorted) rows, and renumbers them."""
    if not (len(pairs) and len(worker_rows) and len(task_rows)):
        return no_pairs()
    worker = np.searchsorted(worker_rows, pairs[:, 0]) % len(worker_rows)
    task = np.searchsorted(task_rows, pairs[:, 1]) % len(task_rows)
    present = (worker_rows[worker] == pairs[:, 0]) & (task_rows[task] == pairs[:, 1])
    return np.column_stack([worker[present], task[present]])


@dataclass(frozen=True)
class Pools:
    """All that a policy may know at one moment."""

    tasks: Tasks
    workers: Workers
    rules: Rules = Rules()
    now: float = -math.inf  # nobody sets off earlier
    # (worker, task) rows that must not be paired: the worker holds, did or let go of the task.
    barred: Ints = field(default_factory=no_pairs)
    # Tasks published in the last RECENT_SECONDS, taken or not: where and how fast work appears.
    recent: Tasks | None = None
    streets: "StreetTravel | None" = None  # it must know the site of every task
    history: History | None = None

    @property
    def empty(self) -> bool:
        return not len(self.workers) or not self.tasks.slots.any()

    @cached_property
    def travel(self) -> Travel:
        return self.rules.travel(self.streets)

    @cached_property
    def table(self) -> LegTable | None:
        table = self.travel.table(self.tasks, self.workers)
        if table is None or not len(rows := np.flatnonzero(self.hurried | (self.head_start > 0))):
            return table
        legs = table.from_start.copy()
        legs[rows, :, 1] = self.shortened_first_legs(legs[rows], rows)
        return table._replace(from_start=legs)

    def shortened_first_legs(self, legs: Cells, rows: Ints) -> Floats:
        """Returns the timed km to allow beyond `margin`, given these workers' first legs.

        A short shift limits the wait beyond the trip from the noisy point itself, which follows
        from the mean trip. A head start then takes what it can off the rest, down to that mean.
        """

        def km(seconds: Floats) -> Floats:
            return (seconds * self.workers.speed_kmh / 3600)[rows, None]

        scale, mean = self.workers.noise_m / 1000 * self.pace, legs[..., 2]
        from_point = np.sqrt(np.maximum(0, mean**2 - km(SPREAD * scale) ** 2))
        longest_wait = np.where(self.hurried, SHORT_SHIFT_MARGIN * scale + self.rules.grace, np.inf)
        beyond_doubt = np.clip(from_point + km(longest_wait - self.doubt), 0, legs[..., 1])
        allowed = beyond_doubt + km(self.doubt - self.head_start)
        return np.maximum(allowed, mean) - km(self.margin)

    @cached_property
    def pace(self) -> Floats:
        """Returns each worker's usual seconds per great-circle kilometre."""
        return 3600 * self.travel.detour / self.workers.speed_kmh

    @cached_property
    def doubt(self) -> Floats:
        """Returns how many seconds longer a first leg may take, as the true start is unknown."""
        noise_m = self.workers.noise_m
        return ARRIVAL_MARGIN / 1000 * noise_m * self.pace + self.rules.grace * (noise_m > 0)

    @cached_property
    def hurried(self) -> Bools:
        """Marks the workers whose shift is short beside the doubt about their first leg."""
        left = self.workers.end - np.maximum(self.workers.start, self.now)
        return (self.workers.noise_m > 0) & (left < SHORT_SHIFT_LENGTH * self.doubt)

    @cached_property
    def head_start(self) -> Floats:
        """Returns how many seconds before their shift each worker can leave, if they must."""
        workers = self.workers
        notice = np.clip(workers.start - self.now, 0, EARLY_SECONDS)
        return notice * (workers.is_booked & (workers.noise_m > 0))

    @cached_property
    def margin(self) -> Floats:
        """Returns seconds to add to a first leg: the doubt that a head start does not cover.

        It leaves time for the mean trip, so that on average nobody is out longer than their shift.
        """
        mean_excess = self.travel.spread / 1000 * self.workers.noise_m * self.pace
        return np.maximum(self.doubt - self.head_start, mean_excess)

    @cached_property
    def ready(self) -> Floats:
        return np.maximum(self.workers.start, self.now) + self.margin

    @cached_property
    def prizes(self) -> Floats:
        return self.rules.prizes(self.tasks)
