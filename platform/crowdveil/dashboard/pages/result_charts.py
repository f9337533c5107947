"""Turns findings into what the results page draws."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from django.utils.formats import date_format

from assignment.pools import HOUR, Floats
from crowdveil.results.findings import Findings

# Light to dark, so that the order survives colour blindness and a grey printer.
COLOURS = ["#fcd34d", "#fba63b", "#ee7547", "#d1495b", "#a1307e", "#67209c", "#2a1470"]
MOST_PERIODS = 1500  # with more, the empty ones are left out of the chart


def formatter(found: Findings) -> Callable[[float], str]:
    """Makes a formatter with the same decimals for every value, enough to tell them apart."""
    if not found.measure.is_number:
        return "{:,.0f}".format
    low, high = np.percentile(found.values, [5, 95]).tolist()
    spread = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1
    decimals = min(12, max(0, 2 - math.floor(math.log10(spread))))

    def shown(value: float) -> str:
        """A small value beside large ones still gets two digits of its own."""
        own = 1 - math.floor(math.log10(abs(value))) if 1e-12 < abs(value) < 10 and value % 1 else 0
        return f"{value:z,.{max(decimals, own)}f}"

    return shown


def class_edges(values: Floats) -> list[float]:
    """Chooses round limits between colours.

    The ends are open, so that one stray value hides nothing.
    """
    low, high = np.percentile(values, [2, 98], method="nearest").tolist()
    if high - low <= 1e-9 * abs(high):
        low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * abs(high):
        return []
    least = (high - low) / (len(COLOURS) - 1)
    unit = 10 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    if (values % 1 == 0).all():
        step = max(step, 1)
    steps = range(math.floor(low / step) + 1, math.floor(high / step) + 1)
    return [float(f"{n * step:.12g}") for n in steps]


def map_data(found: Findings) -> dict[str, Any]:
    groups, unit = found.by_site, f" {found.measure.unit}".rstrip()
    edges = class_edges(groups.value) if len(groups) else []
    limits = [f"{edge:,.12g}" for edge in edges]
    labels = [f"{low} to {high}{unit}" for low, high in pairwise(limits)]
    labels = [f"under {limits[0]}{unit}", *labels, f"{limits[-1]}{unit} or more"] if edges else []
    picks = np.linspace(0, len(COLOURS) - 1, len(labels)).round().astype(int) if edges else [4]
    stored = found.campaign.sites.values_list("pk", "lat", "lon", "name", "key")
    if "site" in found.query:
        stored = stored.filter(pk=found.query["site"])
    sites = {row[0]: row for row in stored.iterator(10_000)}
    rows = [sites[pk] for pk in groups.ids.tolist()]
    return {
        "id": groups.ids.tolist(),
        "lat": [round(row[1], 5) for row in rows],
        "lon": [round(row[2], 5) for row in rows],
        "names": [row[3] or row[4] for row in rows],
        "values": list(map(formatter(found), groups.value.tolist())),
        "readings": groups.readings.tolist(),
        "kind": np.searchsorted(edges, groups.value, "right").tolist(),
        "colours": [COLOURS[pick] for pick in picks],
        "labels": labels,
        "unit": unit,
    }


def time_chart(found: Findings, title: str) -> dict[str, Any]:
    """Configures a Chart.js chart: the value as a line, over the number of readings as bars."""
    groups = found.over_time
    periods = groups.ids.tolist()
    values = dict(zip(periods, groups.value.tolist(), strict=True))
    counts = dict(zip(periods, groups.readings.tolist(), strict=True))
    if periods[-1] - periods[0] < MOST_PERIODS:
        periods = list(range(periods[0], periods[-1] + 1))
    pattern = "D j M, H:i" if found.step == HOUR else "D j M"
    line = {
        "type": "line",
        "label": title,
        "data": [values.get(period) for period in periods],
        "borderColor": "#4f46e5",
        "backgroundColor": "#4f46e5",
        "borderWidth": 2,
        "pointRadius": 3 if len(periods) < 100 else 1,
    }
    bars = {
        "type": "bar",
        "label": "Readings",
        "data": [counts.get(period, 0) for period in periods],
        "backgroundColor": "#e2e8f0",
        "maxBarThickness": 36,
        "yAxisID": "count",
    }
    count_axis = {"position": "right", "grid": {"display": False}, "ticks": {"precision": 0}}
    counting = found.statistic == "count"
    return {
        "type": "bar",
        "data": {
            "labels": [date_format(found.period_start(period), pattern) for period in periods],
            "datasets": [bars | {"backgroundColor": "#818cf8"}] if counting else [line, bars],
        },
        "options": {
            "scales": {
                "x": {"grid": {"display": False}, "ticks": {"maxTicksLimit": 10, "maxRotation": 0}},
                "y": {"display": not counting, "beginAtZero": False, "grace": "10%"},
                "count": count_axis
                | {"suggestedMax": max(counts.values()) * (1 if counting else 3)},
            },
        },
    }
