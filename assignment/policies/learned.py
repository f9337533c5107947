"""Policies in which networks set the prices."""

import torch
from safetensors.torch import save
from torch import nn

from assignment.planner.prices import Prices
from assignment.policies.priced import PricingPolicy
from assignment.pools import Floats
from assignment.pricing.appraisers import Appraisers
from assignment.pricing.market import Market
from assignment.pricing.spaces import PRICE_LEVELS
from assignment.pricing.weights import (
    PREFIX,
    layer_sizes,
    read_weights,
    shipped_weights,
    version_of,
)
from learning.networks import mlp


def weights_of(network: nn.Module, appraisers: Appraisers | None = None) -> bytes:
    """Returns the safetensors file that a `NetworkPolicy` loads."""
    extra = appraisers.state_dict(prefix=PREFIX) if appraisers else {}
    return save(network.state_dict() | extra)


@torch.inference_mode()
def outputs(network: nn.Module, observation: Floats) -> Floats:
    return network(torch.from_numpy(observation).float()).double().numpy()


class NetworkPolicy(PricingPolicy):
    activation: type[nn.Module]

    def __init__(self, weights: bytes | None = None) -> None:
        weights = shipped_weights(self.name) if weights is None else weights
        self.version = version_of(weights)
        tensors = {name: torch.tensor(x) for name, x in read_weights(self.name, weights).items()}
        extra = {n.removeprefix(PREFIX): tensors.pop(n) for n in list(tensors) if PREFIX in n}
        self.network = mlp(layer_sizes(self.name), activation=self.activation)
        self.network.load_state_dict(tensors)
        self.appraisers = Appraisers() if extra else None
        if self.appraisers:
            self.appraisers.load_state_dict(extra)

    def appraise(self, market: Market, prices: Prices) -> Prices:
        return self.appraisers.appraise(market, prices) if self.appraisers else prices


class PPOPolicy(NetworkPolicy):
    name, activation = "ppo", nn.Tanh

    def act(self, observation: Floats) -> Floats:
        return outputs(self.network, observation)


class DDQNPolicy(NetworkPolicy):
    name, activation = "ddqn", nn.ReLU

    def act(self, observation: Floats) -> Floats:
        return PRICE_LEVELS[outputs(self.network, observation).argmax()]
