"""From a photo to its stored label, through the real API, with every wait included."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.edge import cifar
from benchmarks.edge.phones import AllLocal, AllOffload, Recording, SimulatedPhone, record
from benchmarks.edge.traces import NETWORKS, bits_per_second, stretches
from benchmarks.harness import Bench
from benchmarks.installation import data_folder
from offloading.columns import Floats

if TYPE_CHECKING:
    from benchmarks.edge.server import Server

PHONES, PHOTOS = 20, 200
MIXED = "3, 10 and 30×"
FLEETS = {MIXED: (3, 10, 30), "3×": (3,), "10×": (10,), "30×": (30,)}
# Photos for each phone, and the seconds over which they are taken. In a rush, each follows the
# last one's label, so the node alone would have a queue of twenty.
LOADS = {"rush": (8, 0.1), "calm": (3, 3.5)}
TURNS = {"rush": 3, "calm": 1}  # of each way. A rush fills both cores, so one run of it is noisy.
# Each way's phones, and what is changed from the node's defaults.
WAYS: dict[str, tuple[type[SimulatedPhone], dict[str, str]]] = {
    "All local": (AllLocal, {}),
    "All offload": (AllOffload, {"solver": "all-offload"}),
    "Default solver": (SimulatedPhone, {}),
    "perddqn": (SimulatedPhone, {"solver": "perddqn"}),
}
TRACE_SECONDS, LEAST_BITS = 12, 16_000


@dataclass(frozen=True)
class Case:
    """What is the same for every way. Each array has a row for each phone."""

    slowdowns: Floats
    traces: Floats
    photos: NDArray[np.int64]
    taken_at: Floats


def draw_case(bench: Bench, rng: np.random.Generator, fleet: str, load: str) -> Case:
    """Puts half of the phones on each network, at times when they have some signal.

    With none, no way can store a label, and the mean would only show how long the outage was.
    """
    traces = []
    for phone in range(PHONES):
        trace = bits_per_second(bench, list(NETWORKS)[phone % len(NETWORKS)])
        drawn = stretches(trace, rng, TRACE_SECONDS + 1, 100).T
        traces.append(np.roll(drawn[drawn.min(axis=1) >= LEAST_BITS][0], -1))
    count, seconds = LOADS[load]
    photos = rng.permutation(PHOTOS)[: PHONES * count].reshape(PHONES, count)
    taken_at = np.sort(rng.uniform(0, seconds, photos.shape))
    return Case(np.resize(FLEETS[fleet], PHONES), np.array(traces), photos, taken_at)


def play(server: "Server", recording: Recording, case: Case, way: str) -> tuple[float, float]:
    """Returns the mean seconds from photo to stored label, and the share that the node gave."""
    kind, settings = WAYS[way]
    server.start_afresh(**settings)

    def prepare(number: int) -> SimulatedPhone:
        worker = server.workers[number]
        return kind(worker.phone, worker.link, recording, case.slowdowns[number])

    def work(number: int, phone: SimulatedPhone) -> list[tuple[float, bool]]:
        phone.link.follow(case.traces[number])
        reading_id, results = server.workers[number].reading_id, []
        for turn, photo in enumerate(case.photos[number]):
            time.sleep(max(0, phone.link.began + case.taken_at[number, turn] - time.monotonic()))
            taken = time.monotonic()
            labelled = phone.label_until_stored(reading_id, f"view{turn}", photo)
            results.append((time.monotonic() - taken, not labelled.on_phone))
        return results

    with ThreadPoolExecutor(PHONES) as pool:
        phones = list(pool.map(prepare, range(PHONES)))
        seconds, on_node = np.mean(list(pool.map(work, range(PHONES), phones)), axis=(0, 1))
    assert server.stored_labels() == case.photos.size
    return seconds, on_node


def recording_of(bench: Bench, subject: str) -> tuple[bytes, Recording]:
    file, test = cifar.usual_model(bench, subject), cifar.cifar(bench, "test")
    photos = []
    for row in np.random.default_rng(bench.seed).permutation(len(test.labels))[:PHOTOS]:
        picture = Image.fromarray(cifar.enlarged(test, row, subject).transpose(1, 2, 0))
        picture.save(jpeg := BytesIO(), "JPEG", quality=95)
        photos.append(jpeg.getvalue())
    return file, record(file, photos)


def latency(bench: Bench) -> None:
    folder = data_folder()

    from benchmarks.edge.server import serving

    rows, gains = [], {}
    with serving(folder, PHONES, [f"view{turn}" for turn in range(LOADS["rush"][0])]) as server:
        for subject in cifar.SUBJECTS:
            file, recording = recording_of(bench, subject)
            server.run_model(file)
            alone = np.dot(recording.card.reach, recording.stage_seconds)
            bench.console.print(f"Subject {subject}: a photo takes this core {1e3 * alone:.1f} ms.")
            for number, (load, fleet) in enumerate(product(LOADS, FLEETS)):
                if not bench.wants(f"{load} {fleet}"):
                    continue
                case = draw_case(bench, np.random.default_rng([bench.seed, number]), fleet, load)
                ways = [way for way in WAYS if way != "perddqn" or fleet == MIXED]
                turns = [
                    [play(server, recording, case, way) for way in ways] for _ in range(TURNS[load])
                ]
                means, shares = np.median(turns, axis=0).T
                gains[subject, load, fleet] = gain = min(means[:2]) / means[2]
                times = [f"{1e3 * mean:.0f}" for mean in means] + [""] * (len(WAYS) - len(ways))
                rows.append([subject, load, fleet, *times, f"{shares[2]:.0%}", f"{gain:.2f}×"])
    header = ["Subject", "Load", "Phones slowed", *WAYS, "By the node", "Default's lead"]
    bench.table(f"Mean ms from photo to stored label, {PHONES} phones", header, rows)
    worst = 1 / min(gains.values(), default=1) - 1
    claim = "The default solver is never 5% slower than the better of the two"
    bench.target(claim, f"{worst:+.1%} at worst", worst <= 0.05)
    for (subject, load, fleet), gain in gains.items():
        if (load, fleet) == ("rush", MIXED):
            claim = f"In a rush of mixed phones it is 1.5× quicker than both (subject {subject})"
            bench.target(claim, f"{gain:.2f}×", gain >= 1.5)
