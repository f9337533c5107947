import json

import numpy as np
import pytest

from benchmarks.privacy.wrong_samplers import WRONG, correct
from privacy.audit import NEIGHBOUR, POSITION, SAMPLES, audit, cell_probabilities, sample

# Through `perturb`, with its source of randomness replaced by a seeded one (xorshift32).
SAMPLE_IN_JAVASCRIPT = """([lat, lon, count, state]) => {
    crypto.getRandomValues = (bytes) => bytes.map(() => {
        state ^= state << 13; state ^= state >>> 17; state ^= state << 5;
        return Math.imul(state, 0x2545f491) >>> 24;
    });
    return JSON.stringify(Array.from({length: count}, () => perturb(lat, lon)));
}"""


def failures(sampler):
    rng = np.random.default_rng(0)
    checks = audit(sampler(POSITION, rng), sampler(NEIGHBOUR, rng))
    return [check for check in checks if not check.passed]


def test_the_python_sampler_passes():
    assert failures(sample) == []


@pytest.mark.slow
def test_the_javascript_sampler_passes(open_tab):
    tab = open_tab()

    def in_javascript(position, rng):
        arguments = [*position, SAMPLES, int(rng.integers(1, 2**31))]
        return np.array(json.loads(tab.evaluate(SAMPLE_IN_JAVASCRIPT, arguments)))

    assert failures(in_javascript) == []


def test_an_independent_correct_sampler_passes():
    assert failures(correct) == []


@pytest.mark.parametrize("mistake", WRONG)
@pytest.mark.slow
def test_a_wrong_sampler_is_caught(mistake):
    assert failures(WRONG[mistake])


def test_the_ratio_check_alone_catches_noise_added_per_axis():
    assert any("ratio" in check.name for check in failures(WRONG["Laplace on each axis"]))


def test_cell_probabilities_add_up():
    assert cell_probabilities()[1].sum() == pytest.approx(1, abs=1e-4)
