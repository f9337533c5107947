"""What every benchmark shares: its settings, tables, plots and targets."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

Item = TypeVar("Item")


class MissingDataError(Exception):
    """A part needs public data that is not in the data folder."""


@dataclass
class Bench:
    seed: int
    data: Path
    out: Path
    rows: Sequence[str] = ()
    missed: list[str] = field(default_factory=list)
    console: Console = field(default_factory=lambda: Console(width=220, markup=False))

    def run(self, parts: Mapping[str, Callable[["Bench"], None]], only: list[str] | None) -> bool:
        if unknown := set(only or ()) - set(parts):
            raise ValueError(f"no part named {min(unknown)}; choose from {', '.join(parts)}")
        for name in only or parts:
            try:
                parts[name](self)
            except MissingDataError as absent:
                self.console.print(f"Skipped {name}: {absent} is not there (see --data).")
        return not self.missed

    def need(self, relative: str) -> Path:
        """Returns a path in the data folder. The calling part is skipped if it is absent."""
        if not (self.data / relative).exists():
            raise MissingDataError(self.data / relative)
        return self.data / relative

    def wants(self, row: str) -> bool:
        """Says whether to time a row. It is for parts that have hundreds."""
        return not self.rows or any(words.lower() in row.lower() for words in self.rows)

    def progress(self, items: Sequence[Item], label: str) -> Iterable[Item]:
        # No refresh thread: it would take time from what is being measured.
        return track(items, label, console=Console(stderr=True), auto_refresh=False, transient=True)

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        table = Table(*header, box=box.MARKDOWN)
        for row in rows:
            table.add_row(*map(str, row))
        self.console.print(f"\n{title}", table)

    def target(self, claim: str, measured: str, met: bool) -> None:
        self.console.print(f"{'met   ' if met else 'MISSED'} {claim}: {measured}", highlight=False)
        if not met:
            self.missed.append(claim)

    @contextmanager
    def plot(self, name: str, rows: int = 1, columns: int = 1) -> Iterator[Any]:
        """Yields matplotlib axes, then saves the figure as NAME.png."""
        figure = Figure(figsize=(1 + 4.2 * columns, 3.6 * rows), layout="constrained")
        yield figure.subplots(rows, columns)
        self.out.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.out / f"{name}.png", dpi=110)
        self.console.print(f"Plot: {self.out / name}.png")
