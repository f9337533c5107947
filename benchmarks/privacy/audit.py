"""The statistical audit, on the real sampler and on samplers that are wrong on purpose."""

import numpy as np
from scipy import stats

from benchmarks.harness import Bench
from benchmarks.privacy.wrong_samplers import WRONG
from privacy.audit import NEIGHBOUR, POSITION, SCALE_M, Points, audit, metres_from_position, sample
from privacy.sampler import CELLS_PER_DEGREE

OURS = "Crowdveil"
PLOTTED = (OURS, "Laplace on each axis", "Gaussian of equal mean", "tail cut at 99.9%")


def run(bench: Bench) -> None:
    samplers, outputs, checks = {OURS: sample} | WRONG, {}, {}
    for name in bench.progress(list(samplers), "Auditing"):
        rng = np.random.default_rng(bench.seed)
        outputs[name] = samplers[name](POSITION, rng)
        checks[name] = audit(outputs[name], samplers[name](NEIGHBOUR, rng))

    bench.table(
        "The audit (* marks a failed check)",
        ["Sampler", *(check.name for check in checks[OURS])],
        [["Allowed", *(f"{check.low:g} to {check.high:g}" for check in checks[OURS])]]
        + [
            [name, *(f"{check.measured:.4g}{'' if check.passed else ' *'}" for check in row)]
            for name, row in checks.items()
        ],
    )
    failed = {name: sum(not check.passed for check in row) for name, row in checks.items()}
    caught = sum(failed[name] > 0 for name in WRONG)
    bench.target("the sampler passes", f"{failed[OURS]} checks failed", not failed[OURS])
    bench.target("every wrong sampler is caught", f"{caught} of {len(WRONG)}", caught == len(WRONG))
    plot(bench, outputs)


def plot(bench: Bench, outputs: dict[str, Points]) -> None:
    metres = np.linspace(0, 3000, 121)
    with bench.plot("privacy-audit") as axes:
        axes.plot(metres, stats.gamma.sf(metres, 2, scale=SCALE_M), "0.8", lw=6, label="theory")
        for name in PLOTTED:
            errors = np.sort(metres_from_position(*(outputs[name] / CELLS_PER_DEGREE).T))
            axes.plot(metres, 1 - np.searchsorted(errors, metres) / len(errors), label=name)
        axes.set(yscale="log", ylim=(2e-5, 1.5), xlabel="Distance moved at standard, m")
        axes.set(ylabel="Share moved further")
        axes.legend(fontsize="small")
