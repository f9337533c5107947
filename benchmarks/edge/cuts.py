"""The cut that is chosen for a bandwidth, against the best one measured."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.edge.cifar import SMALL, cifar, enlarged, timed, usual_model
from benchmarks.edge.traces import NETWORKS, bits_per_second
from benchmarks.harness import Bench
from offloading.columns import Floats
from offloading.link import ROUND_TRIP_SECONDS
from offloading.split import wire
from offloading.split.cuts import Stages, best_cut
from offloading.split.latency import LatencyModel, calibrate, per_stage, profile
from offloading.split.model import load_model
from offloading.split.network import Answer, ExitNetwork
from offloading.split.resnet import ResNet18

SLOWDOWNS = (3, 10, 30)  # no phone is measured: one is this machine, so many times slower
PERCENTILES = range(5, 100, 5)
PHOTOS = 200


@dataclass
class Measured:
    """Means over the test photos, one entry for each cut."""

    phone: Floats
    edge: Floats
    sent_bytes: Floats
    sent_share: Floats
    exact_agreement: Floats
    quantised_agreement: Floats

    def latencies(self, slowdown: float, bandwidth: float) -> Floats:
        link = self.sent_share * ROUND_TRIP_SECONDS + self.sent_bytes / max(bandwidth, 1e-9)
        return slowdown * self.phone + link + self.edge


def run_split(
    network: ExitNetwork, pixels: NDArray, photo: NDArray, cut: int, whole: Answer
) -> list[float]:
    """Returns one photo's entries in `Measured`. The phone runs on `photo`, the `pixels`' JPEG."""
    phone, sent = timed(network.run, photo, 0, cut)
    if isinstance(sent, Answer):
        return [phone, 0, 0, 0, sent == whole, sent.label == whole.label]

    def resume(data: bytes) -> Answer:
        return network.finish(wire.unpack(data, network.shapes[cut]), cut)

    is_photo = sent.shape == photo.shape
    packing, data = timed(wire.pack_photo, pixels) if is_photo else timed(wire.pack, sent)
    edge, quantised = timed(resume, data)
    exact = resume(wire.pack(sent, quantise=False))
    return [phone + packing, edge, len(data), 1, exact == whole, quantised.label == whole.label]


def measure_cuts(bench: Bench, network: ExitNetwork) -> tuple[Floats, Measured]:
    """Predicts stage times and measures cuts in turns, since a machine's speed drifts."""
    every_cut, predictions, rows = range(len(network.blocks) + 1), [], []
    test = cifar(bench, "test")
    chosen = np.random.default_rng(bench.seed).permutation(len(test.labels))[:PHOTOS]
    for some in bench.progress(np.array_split(chosen, 4), "Splitting"):
        predictions.append(calibrate(network))
        for pixels in (enlarged(test, row, SMALL) for row in some):
            photo = wire.unpack(wire.pack_photo(pixels), pixels.shape)
            whole = network.finish(photo)
            rows.append([run_split(network, pixels, photo, cut, whole) for cut in every_cut])
    return np.mean(predictions, axis=0), Measured(*np.mean(rows, axis=0).T)


def held_out_error(bench: Bench, network: ExitNetwork) -> None:
    others = [ResNet18(width).with_exits(classes=10) for width in (2, 4, 6, 10)]
    model = LatencyModel([layer for other in others for layer in profile(other, 12)])
    layers = profile(network, 12)
    errors = [abs(model.layer_seconds(layer) / layer.seconds - 1) for layer in layers]
    truth = per_stage(layers, [layer.seconds for layer in layers])
    stage_errors = np.abs(np.divide(model.stage_seconds(layers), truth) - 1)
    bench.console.print(
        f"Latency regression, fitted on four other widths: a layer's median error is "
        f"{np.median(errors):.0%}, and the worst stage's {stage_errors.max():.0%}."
    )


def cuts(bench: Bench) -> None:
    network, card = load_model(usual_model(bench, SMALL))
    bandwidths = np.concatenate(
        [np.percentile(bits_per_second(bench, name), PERCENTILES) / 8 for name in NETWORKS]
    )
    held_out_error(bench, network)
    predicted, measured = measure_cuts(bench, network)
    photo_bytes = round(measured.sent_bytes[0])
    sizes = [photo_bytes if one == card.shapes[0] else wire.packed_size(one) for one in card.shapes]

    def choose(slowdown: float, bandwidth: float) -> int:
        stages = Stages(list(slowdown * predicted), list(predicted), sizes, card.reach)
        return best_cut(stages, bandwidth, ROUND_TRIP_SECONDS)

    rows, worst = [], 0.0
    for slowdown in SLOWDOWNS:
        chosen = [choose(slowdown, bandwidth) for bandwidth in bandwidths]
        latencies = np.array([measured.latencies(slowdown, bandwidth) for bandwidth in bandwidths])
        got = latencies[np.arange(len(chosen)), chosen]
        regret = (got / latencies.min(axis=1)).max() - 1
        worst = max(worst, regret)
        counts = " / ".join(map(str, np.bincount(chosen, minlength=len(sizes) + 1)))
        medians = (
            f"{1e3 * np.median(column):.1f}" for column in (got, latencies[:, -1], latencies[:, 0])
        )
        rows.append([f"{slowdown}×", counts, f"{regret:.1%}", *medians])
    header = ["Phone slower by", "Times each cut is chosen", "Worst excess over the best cut"]
    header += ["Chosen, median (ms)", "All on the phone", "All on the edge"]
    bench.table(f"Cuts at {len(bandwidths)} bandwidths, the traces' percentiles", header, rows)

    exact, quantised = measured.exact_agreement.min(), measured.quantised_agreement.min()
    bench.target("Split and unsplit agree exactly", f"{exact:.2%} at the worst cut", exact == 1)
    bench.target("and 99 in 100 as they are sent", f"{quantised:.2%}", quantised >= 0.99)
    bench.target("The chosen cut is within 10% of the best", f"{worst:.1%} at worst", worst <= 0.1)
    plot_cuts(bench, measured, choose)


def plot_cuts(bench: Bench, measured: Measured, choose: Callable[[float, float], int]) -> None:
    megabits = np.geomspace(0.1, 100, 40)
    bandwidths = megabits * 1e6 / 8
    with bench.plot("edge-cuts", columns=2) as axes:
        for panel, slowdown in zip(axes, SLOWDOWNS[1:], strict=True):
            latencies = 1e3 * np.array([measured.latencies(slowdown, rate) for rate in bandwidths])
            panel.semilogx(
                megabits, latencies, label=[f"cut {k}" for k in range(len(measured.edge))]
            )
            chosen = latencies[np.arange(40), [choose(slowdown, rate) for rate in bandwidths]]
            panel.plot(megabits, chosen, "k.", markersize=4, label="chosen")
            panel.set(title=f"Phone {slowdown}× slower than the edge", xlabel="Mbit/s")
            panel.set_ylim(0, 2 * latencies[0, -1])
            panel.xaxis.set_major_formatter("{x:g}")
        axes[0].set_ylabel("mean latency (ms)")
        axes[0].legend()
