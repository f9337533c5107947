"""A picture of a comparison."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from assignment.comparison import Comparison
from assignment.intervals import Interval
from assignment.pools import Floats


def draw_comparison(comparison: Comparison, path: Path | str, title: str = "") -> None:
    """Draws each policy's welfare, and its gains over the baseline on the same seeds."""
    names = list(comparison.results)
    figure = Figure(figsize=(11, 1.7 + 0.6 * len(names)), layout="constrained")
    welfare, *paired = figure.subplots(1, 3, sharey=True)
    for row, name in enumerate(names):
        draw_row(welfare, row, comparison.results[name]["welfare"])
        if row:
            draw_row(paired[0], row, comparison.gains(name))
            draw_row(paired[1], row, 100 * comparison.gains(name, "coverage"))
    welfare.set_yticks(range(len(names)), names, parse_math=False)
    welfare.set(xlabel="welfare", ylim=(len(names) - 0.5, -0.5))
    for axes, label in zip(paired, ("gain in welfare", "gain in coverage, points"), strict=True):
        axes.axvline(0, color="0.4", linewidth=0.8, zorder=0)
        axes.plot(0, 0, "o", color="black", markersize=5)
        axes.set(xlabel=label)
    handles, labels = welfare.get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2, frameon=False)
    heading = textwrap.fill(f"{title} Gains are over {names[0]}.".strip(), 130)
    figure.suptitle(heading, size=10, parse_math=False)
    figure.savefig(path, dpi=110)


def draw_row(axes: Any, row: int, values: Floats) -> None:
    interval, heights = Interval.over(values), row + np.linspace(-0.25, 0.25, len(values))
    axes.scatter(values, heights, 14, "tab:blue", alpha=0.45, linewidths=0, label="one seed")
    style = {"fmt": "o", "color": "black", "markersize": 5, "capsize": 4}
    axes.errorbar(interval.mean, row, xerr=interval.margin, label="mean and 95% interval", **style)
