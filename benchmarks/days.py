"""The days that the benchmarks play."""

from assignment.checkins import day_from_checkins
from assignment.cities import synthetic_day
from assignment.scenario import Scenario
from benchmarks.harness import Bench
from crowdveil.pointfiles.checkins import read_checkins
from crowdveil.pointfiles.scenario import read_scenario

# Training draws its seeds from another range, so no benchmark day was ever trained on.
FIRST_SEED = 1_000_000


def workers_are_scarce(scenario: Scenario) -> bool:
    return len(scenario.tasks) >= 4 * len(scenario.workers)


def fixed_days(bench: Bench) -> dict[str, Scenario]:
    """Returns the scenarios in the data folder, smallest first; none if it is absent."""
    days = {
        tasks.parent.name: read_scenario(tasks, tasks.with_name("workers.csv"))
        for tasks in bench.find("scenarios/*/tasks.csv")
    }
    return dict(sorted(days.items(), key=lambda day: (len(day[1].tasks), len(day[1].workers))))


def generated_days(bench: Bench, sizes: list[tuple[int, int]]) -> dict[str, Scenario]:
    return {
        f"synthetic{index}-{tasks}x{workers}": synthetic_day(
            FIRST_SEED + 1000 * bench.seed + index, tasks, workers
        )
        for index, (tasks, workers) in enumerate(sizes)
    }


def real_city_days(bench: Bench, sizes: list[tuple[int, int]]) -> dict[str, Scenario]:
    """Returns a fresh day of each size from each file of check-ins; none if there are no files."""
    days: dict[str, Scenario] = {}
    for path in bench.find("data/checkins/*.csv"):
        checkins = read_checkins(path)
        for index, (tasks, workers) in enumerate(sizes):
            seed = FIRST_SEED + 1000 * bench.seed + len(days)
            days[f"{path.stem}{index}-{tasks}x{workers}"] = day_from_checkins(
                checkins, seed, tasks, workers
            )
    return days
