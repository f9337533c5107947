"""From a campaign's logs to a candidate for the pricing network, with its estimated gain."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from assignment.intervals import Interval
from assignment.offline.arms import load_arm
from assignment.offline.bremen import BremenSettings, bremen, imagined_rewards
from assignment.offline.log import Log, LoggedDay, UnsupportedError
from assignment.offline.replay import MEASURES, replay
from assignment.offline.transitions import behaviour_in, first_rounds, transitions_in
from assignment.offline.trials import EXPLORATION
from assignment.policies import Policy
from assignment.policies.learned import PPOPolicy, weights_of
from assignment.pools import Floats
from assignment.pricing.spaces import IN_FORCE, pricing_share

LEAST_DAYS, LEAST_PERIODS = 5, 40
LEAST_PRICED = 20  # periods in which prices were in force
REPLAYS = 20  # of each policy, spread over the latest days
SETTINGS = BremenSettings(
    std=EXPLORATION,
    hidden=(32,),
    model_steps=200,
    policy_steps=8,
    rollouts=1000,
    horizon=3,
    discount=0.6,
)


@dataclass(frozen=True)
class Verdict:
    """Whether a candidate should be used, and the evidence. Gains are in percent of welfare."""

    recommended: bool
    gain: Interval  # over the policy in use, in paired replays of logged days
    model_gains: list[float]  # over the logged behaviour, by each learned model: these run high
    against: str
    days: int
    spells: int  # explored periods, under the key that stored results and `--json` have
    rule_gain: Interval  # what the fixed prices of `rule` gain over the policy in use
    rule_is_best: bool  # beyond doubt, of the three

    def __str__(self) -> str:
        gain, advice = self.gain, "Recommended" if self.recommended else "Not recommended"
        interval = f"95% interval {gain.low:+.1f}% to {gain.high:+.1f}%"
        verdict = f"{advice}: welfare {gain.mean:+.1f}% against {self.against} ({interval})."
        rival = "does better than both, with" if self.rule_is_best else "gives"
        return f"{verdict} The policy 'rule' {rival} {self.rule_gain.mean:+.1f}%."


def improve(
    log: Log,
    *,
    seed: int = 0,
    settings: BremenSettings = SETTINGS,
    on_progress: Callable[[float], None] | None = None,
) -> tuple[bytes, Verdict]:
    """Learns weights for `ppo` and judges them. Raises UnsupportedError if the logs will not do.

    The models judge a candidate that was fitted to their own errors. So it is recommended only if
    the simulator, which had no part in the learning, also finds a gain beyond doubt. A gain on bad
    prices may still be less than `rule` gives with no learning, so that is replayed too.
    """
    weights, model_gains = candidate_from(log, seed, settings)
    days = explored_days(log)
    policies = {log.policy: load_arm(log.policy, log.weights.get(log.policy))}
    policies |= {"rule": load_arm("rule"), "candidate": PPOPolicy(weights)}
    welfare = replayed_welfare(days[-REPLAYS:], policies, seed, on_progress)

    def lead(ours: str, theirs: str = log.policy) -> Interval:
        usual = abs(welfare[log.policy].mean()) or 1
        return Interval.over(100 * (welfare[ours] - welfare[theirs]) / usual)

    gain, rule_gain = lead("candidate"), lead("rule")
    recommended = gain.low > 0 and bool(model_gains.mean() > 0)
    return weights, Verdict(
        recommended,
        gain,
        model_gains.tolist(),
        against=log.policy,
        days=len(days),
        spells=sum(len(first_rounds(day)) for day in days),
        rule_gain=rule_gain,
        rule_is_best=rule_gain.low > 0 and lead("rule", "candidate").low > 0,
    )


def explored_days(log: Log) -> list[LoggedDay]:
    days = [day for day in log.days if day.draw.exploration and len(first_rounds(day))]
    periods = sum(len(first_rounds(day)) for day in days)
    enough = f"at least {LEAST_DAYS} days and {LEAST_PERIODS} hours with rounds"
    if not days:
        raise UnsupportedError(
            "No finished day has exploration, so the logs cannot show what other prices would do.",
            f"Run a trial of ppo with exploration, for {enough}.",
        )
    if len(days) < LEAST_DAYS or periods < LEAST_PERIODS:
        raise UnsupportedError(
            f"There are too few logs: exploration covers {len(days)} of {LEAST_DAYS} days and "
            f"{periods} of {LEAST_PERIODS} hours.",
            f"Keep a trial of ppo with exploration running, for {enough}.",
        )
    openers = np.concatenate([day.rounds.observation[first_rounds(day)] for day in days])
    if (priced := int((pricing_share(openers) > IN_FORCE).sum())) < LEAST_PRICED:
        raise UnsupportedError(
            f"Prices were in force in only {priced} of the {periods} explored hours. They fade out "
            "when tasks are known well ahead or the crew can easily keep up, so there is nothing "
            "for other prices to improve.",
            "Run the trial on days when new tasks keep arriving and workers are scarce.",
        )
    return days


def candidate_from(
    log: Log, seed: int, settings: BremenSettings = SETTINGS
) -> tuple[bytes, Floats]:
    """Runs BREMEN for one deployment.

    Returns the weights, and each model's estimate of the gain.
    """
    days = explored_days(log)
    draw = days[-1].draw
    latest = [day for day in days if day.draw.policy == draw.policy]
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        policy = PPOPolicy(log.weights.get(draw.policy))
        network = policy.network
        before = copy.deepcopy(network)
        # The steps are sized by the noise, so that they stay where the logs have been.
        settings = replace(settings, std=draw.exploration)
        ensemble = bremen(network, transitions_in(days), behaviour_in(latest), settings)
    new, old = (imagined_rewards(ensemble, net, settings.horizon) for net in (network, before))
    gains = 100 * (new - old) / np.maximum(np.abs(old), 0.1)
    return weights_of(network, policy.appraisers), gains


def replayed_welfare(
    days: list[LoggedDay],
    policies: dict[str, Policy],
    seed: int,
    on_progress: Callable[[float], None] | None,
) -> dict[str, Floats]:
    """Returns each policy's welfare by day, summed over replays in which all have the same luck."""
    rng, draws = np.random.default_rng([seed, 5]), max(1, REPLAYS // len(days))
    welfare = {name: np.zeros(len(days)) for name in policies}
    for index, day in enumerate(days):
        for replay_seed in rng.integers(2**31, size=draws).tolist():
            for name, policy in policies.items():
                welfare[name][index] += replay(day, policy, replay_seed)[MEASURES.index("welfare")]
        if on_progress:
            on_progress((index + 1) / len(days))
    return welfare
