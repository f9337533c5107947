"""The tables, and the targets that every feature is held to."""

import csv
from collections.abc import Sequence
from dataclasses import astuple, fields

from benchmarks.breadth.costs import LARGE, SMALL, Cost
from benchmarks.breadth.rows import Timed
from benchmarks.harness import Bench

MOST_GROWTH = 3 * LARGE // SMALL  # with room for sorting, and for outgrowing the caches


def report(bench: Bench, name: str, timed: Sequence[Timed], shown: int) -> None:
    """Prints the slowest few of each interface, and writes them all to a file."""
    if not timed:  # --rows has named none of this part's
        return
    slowest, rows = sorted(timed, key=lambda one: -one.large.seconds), []
    for interface in dict.fromkeys(one.interface for one in timed):
        own = [one for one in slowest if one.interface == interface]
        for place, one in enumerate(own if bench.rows else own[:shown]):
            heading = "" if place else f"{interface} ({len(own)})"
            small = "" if one.small is one.large else f"{one.small.seconds:.2f} s"
            times = small, f"{one.large.seconds:.2f} s"
            rows.append([heading, one.feature, *times, f"{one.large.megabytes:,.0f} MB"])
    header = ["Interface", "Feature", "Small", "Large", "Memory"]
    bench.table(f"{name}, slowest first", header, rows)
    _write(bench, name, timed)

    none_of(bench, "Every row runs", [one.feature for one in timed if one.failed])
    steepest = max(timed, key=lambda one: one.growth)
    bench.target(
        f"{LARGE // SMALL}× the input takes at most {MOST_GROWTH}× the time and memory",
        f"{steepest.growth:.0f}× for {steepest.feature}",
        steepest.growth <= MOST_GROWTH,
    )


def none_of(bench: Bench, claim: str, offenders: Sequence[str]) -> None:
    bench.target(claim, f"all but {'; '.join(offenders)}" if offenders else "all", not offenders)


def _write(bench: Bench, name: str, timed: Sequence[Timed]) -> None:
    bench.out.mkdir(parents=True, exist_ok=True)
    path = bench.out / f"breadth-{name.lower()}.csv"
    columns = [f"{size}_{field.name}" for size in ("small", "large") for field in fields(Cost)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["interface", "feature", *columns])
        for one in timed:
            figures = (x and round(x, 3) for x in astuple(one.small) + astuple(one.large))
            writer.writerow([one.interface, one.feature, *figures])
    bench.console.print(f"All of them: {path}")
