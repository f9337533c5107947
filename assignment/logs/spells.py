"""Explored days as a learner sees them: a state, an action and a reward for each hour."""

import numpy as np

from assignment.logs.dynamics import Transitions
from assignment.logs.log import SPELL_SECONDS, LoggedDay, spell_of
from assignment.logs.trials import noise_in
from assignment.pools import Floats, Ints


def priced_rounds(day: LoggedDay) -> Ints:
    rounds = day.rounds
    return np.flatnonzero(np.isfinite(rounds.observation.sum(1) + rounds.action.sum(1)))


def spell_openers(day: LoggedDay) -> Ints:
    """Each spell's first round, whose observation that spell's noise has not touched."""
    rows = priced_rounds(day)
    return rows[np.unique(spell_of(day.rounds.at[rows]), return_index=True)[1]]


def behaviour_in(days: list[LoggedDay]) -> tuple[Floats, Floats]:
    """Observations, and the actions that were meant: a clone must not learn the noise."""
    observations, actions = [], []
    for day in days:
        rows = priced_rounds(day)
        spells, index = np.unique(spell_of(day.rounds.at[rows]), return_inverse=True)
        noise = np.array([noise_in(int(spell), day.draw) for spell in spells])
        observations.append(day.rounds.observation[rows])
        actions.append(day.rounds.action[rows] - noise[index])
    return np.concatenate(observations), np.concatenate(actions)


def transitions_in(days: list[LoggedDay]) -> Transitions:
    """The reward is welfare per hour of the crew, as a share of its mean.

    What luck explains is taken out first: how much work there was in that hour, and how good.
    No action changes that, so the best policy stays the same while the noise falls.
    """
    parts, luck = zip(*map(day_transitions, days), strict=True)
    data, known = Transitions.joined(list(parts)), np.concatenate(luck)
    known = known - known.mean(0)
    reward = data.reward - known @ np.linalg.lstsq(known, data.reward)[0]
    return Transitions(data.state, data.action, reward / (abs(reward.mean()) or 1), data.following)


def day_transitions(day: LoggedDay) -> tuple[Transitions, Floats]:
    rows, tasks, shifts = spell_openers(day), day.scenario.tasks, day.scenario.workers
    start = SPELL_SECONDS * spell_of(day.rounds.at[rows])[:, None]
    end = start + SPELL_SECONDS

    def overlap(begins: Floats, ends: Floats) -> Floats:
        return np.maximum(0, np.minimum(ends, end) - np.maximum(begins, start))

    # One hour more, or a lone worker's first minutes would outweigh the day.
    hours = overlap(shifts.start, shifts.end).sum(1) / SPELL_SECONDS + 1
    welfare = (day.spells.start == start) @ day.spells.welfare
    in_spell = overlap(tasks.opens, tasks.closes) / np.maximum(1, tasks.closes - tasks.opens)
    work = in_spell @ (tasks.duration * tasks.slots) / SPELL_SECONDS
    load, rate = work / hours, in_spell @ (tasks.value * tasks.slots) / (work + 0.1)
    ending = overlap(np.maximum(shifts.start, shifts.end - SPELL_SECONDS / 2), shifts.end).sum(1)
    joining = ((shifts.start >= start) & (shifts.start < end)).sum(1)
    luck = [load / (1 + load), np.tanh(load), rate, 1 / hours, ending / hours, joining / hours]

    state = day.rounds.observation[rows]
    following = np.concatenate([state[1:], state[-1:]])
    transitions = Transitions(state, day.rounds.action[rows], welfare / hours, following)
    return transitions, np.column_stack(luck)
