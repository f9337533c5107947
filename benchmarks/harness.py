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

# A seed is cut to six digits, so that those derived from it fit every library's 32 bits, and stay
# clear of the seeds that training uses.
SEEDS = 1_000_000


class MissingDataError(Exception):
    """A part cannot run without these data, or this program."""


@dataclass
class Bench:
    """One run. It passes only if no target is missed, and no part lacks anything."""

    seed: int
    data: Path
    out: Path
    rows: Sequence[str] = ()
    met: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)  # what the part under way goes without
    console: Console = field(default_factory=lambda: Console(width=220, markup=False))

    def __post_init__(self) -> None:
        self.seed %= SEEDS

    def run(self, parts: Mapping[str, Callable[["Bench"], None]], only: list[str] | None) -> bool:
        if unknown := set(only or ()) - set(parts):
            raise ValueError(f"no part named {min(unknown)}; choose from {', '.join(parts)}")
        gaps = []
        for name in only or parts:
            self.lacking = []
            try:
                parts[name](self)
            except MissingDataError as absent:
                self.console.print(f"Skipping {name}, which needs {absent}.")
                gaps.append(f"SKIPPED {name}, which needs {absent}")
            else:
                gaps += [f"PARTIAL {name}, which ran without {what}" for what in self.lacking]
        self.summarise(gaps)
        return not self.missed and not gaps

    def summarise(self, gaps: list[str]) -> None:
        judged = len(self.met) + len(self.missed)
        tally = f"{len(self.met)} of {judged} targets met" if judged else "no target was judged"
        verdict = "FAILED" if self.missed else "INCOMPLETE" if gaps else "Done"
        lines = [f"\n{verdict}: {tally}.", *(f"MISSED {claim}" for claim in self.missed), *gaps]
        self.console.print("\n".join(lines), highlight=False)

    def need(self, relative: str) -> Path:
        """Returns a path in the data folder. The calling part is skipped if it is absent."""
        if not (self.data / relative).exists():
            raise MissingDataError(self.data / relative)
        return self.data / relative

    def need_all(self, pattern: str) -> list[Path]:
        """Returns the data folder's files that match. The calling part is skipped if none does."""
        if not (paths := sorted(self.data.glob(pattern))):
            raise MissingDataError(self.data / pattern)
        return paths

    def find(self, pattern: str) -> list[Path]:
        """Returns the files that match, for a part that has other cases to run if none does."""
        if not (paths := sorted(self.data.glob(pattern))):
            self.go_without(self.data / pattern)
        return paths

    def go_without(self, what: object) -> None:
        """Notes that the part is judged on less than it should be, so the run cannot pass."""
        if str(what) not in self.lacking:
            self.console.print(f"Going on without {what}.")
            self.lacking.append(str(what))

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
        (self.met if met else self.missed).append(claim.strip())

    @contextmanager
    def plot(self, name: str, rows: int = 1, columns: int = 1) -> Iterator[Any]:
        """Yields matplotlib axes, then saves the figure as NAME.png."""
        figure = Figure(figsize=(1 + 4.2 * columns, 3.6 * rows), layout="constrained")
        yield figure.subplots(rows, columns)
        self.out.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.out / f"{name}.png", dpi=110)
        self.console.print(f"Plot: {self.out / name}.png")
