"""The networks that give each task and each worker prices of their own.

They learn by imitating hindsight, which knows who will come and so rates waiting too highly.
PPO then learns how far to trust them in each situation.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from assignment.planner.prices import Prices
from assignment.pools import Floats
from assignment.pricing.features import Features, features_of, situation_of
from assignment.pricing.market import Market
from assignment.pricing.spaces import IN_FORCE, SITUATIONS, TRUST, TRUST_UNITS
from assignment.pricing.weights import APPRAISERS, CONTEXT_FEATURES
from learning.networks import mlp, one_thread

ROWS_AT_ONCE = 2048  # so that their hidden layers stay in the processor's cache


class Appraisal(NamedTuple):
    """Changes to the fields of `Prices`: a row for each field, and a column for each of a pool."""

    tasks: Floats  # bonus and urgency
    workers: Floats  # time, km and first_bonus

    @classmethod
    def units(cls, market: Market) -> "Appraisal":
        """Returns the money that one unit of each of the networks' outputs stands for."""
        km = market.worth_of_km(market.pools.pace)
        per_worker = np.array(np.broadcast_arrays(1 / market.stop, km, 1))
        return cls(np.full((2, 1), market.prize), market.prize * per_worker)

    def added_to(self, prices: Prices, kept: float = 1.0) -> Prices:
        """Adds to a share of the prices. Urgency is kept whole, as an outing's guards a home."""
        (bonus, urgency), (time, km, first_bonus) = self
        return replace(
            prices,
            bonus=kept * prices.bonus + bonus,
            time=kept * prices.time + time,
            km=kept * prices.km + km,
            urgency=prices.urgency + urgency,
            first_bonus=prices.first_bonus + first_bonus,
        )


class Appraiser(nn.Module):
    """One small network for every row of a pool, which is told the state of the campaign too."""

    def __init__(self, sizes: tuple[int, ...]) -> None:
        super().__init__()
        self.context = nn.Linear(CONTEXT_FEATURES, sizes[1], bias=False)
        self.layers = mlp(sizes, activation=lambda: nn.ReLU(inplace=True), output_gain=0.01)

    def forward(self, context: Tensor, features: Tensor) -> Tensor:
        first, *rest = self.layers
        shift, outputs = self.context(context), []
        for rows in features.T.split(ROWS_AT_ONCE):
            hidden = first(rows).add_(shift)
            for layer in rest:
                hidden = layer(hidden)
            outputs.append(hidden)
        return torch.cat(outputs).T


class Appraisers(nn.Module):
    trust: Tensor  # a row of TRUST for each of SITUATIONS, in TRUST_UNITS

    def __init__(self) -> None:
        super().__init__()
        self.tasks, self.workers = Appraiser(APPRAISERS["tasks"]), Appraiser(APPRAISERS["workers"])
        self.register_buffer("trust", torch.zeros(len(SITUATIONS), len(TRUST)))

    def forward(self, features: Features) -> tuple[Tensor, Tensor]:
        context, tasks, workers = map(torch.from_numpy, features)
        return self.tasks(context, tasks), self.workers(context, workers)

    @torch.inference_mode()
    @one_thread()
    def appraise(self, market: Market, prices: Prices, noise: Floats | float = 0.0) -> Prices:
        """Blends the appraisals with the prices. Training explores by noise on the trust."""
        situation = situation_of(market)
        if situation.sum() < IN_FORCE:
            return prices
        weights = TRUST_UNITS * (situation @ (self.trust.numpy() + noise))
        gains, (all_tasks, all_time, all_km, replaced) = weights[:5, None], weights[5:]
        tasks, workers = (part.numpy() for part in self(features_of(market)))
        units = Appraisal.units(market)
        return Appraisal(
            units.tasks * (gains[:2] * tasks + [[all_tasks], [0]]),
            units.workers * (gains[2:] * workers + [[all_time], [all_km], [0]]),
        ).added_to(prices, kept=1 - replaced)
