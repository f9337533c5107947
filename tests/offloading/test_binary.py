import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offloading.binary import learned, rules
from offloading.binary.cell import cell_jobs, random_slots
from offloading.binary.problem import Jobs, play
from offloading.solvers import BINARY, SolverError


def obvious_cost(jobs, decisions):
    free, total = [0.0] * jobs.servers, 0.0
    for n, offload in enumerate(decisions):
        delay, energy = jobs.local_time[n], jobs.local_energy[n]
        if offload:
            upload, server = jobs.data[n] / jobs.bandwidth[n], free.index(min(free))
            delay = free[server] = max(upload, free[server]) + jobs.edge_time[n]
            energy = jobs.transmit_power[n] * upload + jobs.edge_energy[n]
        total += 0.8 * delay + 0.2 * energy + (delay > jobs.deadline[n])
    return total


def test_known_costs_of_one_job():
    jobs = cell_jobs(bits=300e3, cycles_per_bit=1000, phone_hz=1e9, metres=100, deadline=1)
    assert play(jobs, [[False], [True]]).cost == pytest.approx([0.3, 0.097155], abs=1e-6)


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 3))
def test_the_queue_and_the_optimum_agree_with_a_plain_loop(seed, users, servers):
    jobs = random_slots(np.random.default_rng(seed), 1, users, servers=servers)[0]
    choices = list(itertools.product([False, True], repeat=users))
    costs = [obvious_cost(jobs, choice) for choice in choices]

    assert play(jobs, np.array(choices)).cost == pytest.approx(costs)
    assert obvious_cost(jobs, rules.exact(jobs)) == pytest.approx(min(costs))


def mean_cost(name, slots):
    decisions = [BINARY.solve(name, slots[row], seed=row) for row in range(len(slots.data))]
    return play(slots, np.array(decisions)).cost.mean()


@pytest.mark.slow
def test_the_shipped_perddqn_beats_greedy_and_nears_the_optimum():
    slots = random_slots(np.random.default_rng(7), 60, 12)
    exact, perddqn, greedy = (mean_cost(name, slots) for name in ("exact", "perddqn", "greedy"))
    assert exact <= perddqn <= 1.05 * exact < greedy


@pytest.mark.parametrize("name", learned.LEARNERS)
@pytest.mark.slow
def test_a_short_training_beats_greedy(name):
    settings = replace(learned.SETTINGS, schedule=500, batch=64, hidden=(64, 64), target_every=20)
    *_, (_, network) = learned.train(name, 0, settings, lambda rng: random_slots(rng, 32, 12))

    slots = random_slots(np.random.default_rng(7), 300, 12)
    trained, greedy = learned.decide(network, slots), rules.greedy(slots)
    assert play(slots, trained).cost.mean() < play(slots, greedy).cost.mean()


@pytest.mark.parametrize("name", BINARY.built_in)
def test_every_solver_respects_what_a_phone_cannot_do(name):
    jobs = Jobs.of(data=1, bandwidth=[0, 1e-3], local_time=[9, 0], edge_time=1, must_offload=[0, 1])
    assert BINARY.solve(name, jobs).tolist() == [False, True]
    assert BINARY.solve(name, jobs[:1]).tolist() == [False]
    assert BINARY.solve(name, jobs[:0]).tolist() == []


def test_impossible_jobs_are_refused():
    with pytest.raises(ValueError, match="row 1: data must be zero or more"):
        Jobs.of(data=-1, bandwidth=1, local_time=1, edge_time=1)
    with pytest.raises(ValueError, match="must offload but has no bandwidth"):
        Jobs.of(data=1, bandwidth=0, local_time=1, edge_time=1, must_offload=1)
    with pytest.raises(SolverError, match="at most 16 jobs"):
        BINARY.solve("exact", random_slots(np.random.default_rng(0), 1, 17)[0])
