"""Policies in which a network sets prices and the planner makes the routes."""

import torch
from torch import nn

from assignment.policies.priced import PricingPolicy
from assignment.pools import Floats
from assignment.pricing.spaces import PRICE_LEVELS
from assignment.pricing.weights import layer_sizes, read_weights, shipped_weights, version_of
from learning.networks import mlp


def load_weights(network: nn.Module, policy: str, weights: bytes) -> None:
    tensors = read_weights(policy, weights)
    network.load_state_dict({name: torch.tensor(part) for name, part in tensors.items()})


@torch.inference_mode()
def outputs(network: nn.Module, observation: Floats) -> Floats:
    return network(torch.from_numpy(observation).float()).double().numpy()


class NetworkPolicy(PricingPolicy):
    activation: type[nn.Module]

    def __init__(self, weights: bytes | None = None) -> None:
        weights = shipped_weights(self.name) if weights is None else weights
        self.version = version_of(weights)
        self.network = mlp(layer_sizes(self.name), activation=self.activation)
        load_weights(self.network, self.name, weights)


class PPOPolicy(NetworkPolicy):
    name, activation = "ppo", nn.Tanh

    def act(self, observation: Floats) -> Floats:
        return outputs(self.network, observation)


class DDQNPolicy(NetworkPolicy):
    name, activation = "ddqn", nn.ReLU

    def act(self, observation: Floats) -> Floats:
        return PRICE_LEVELS[outputs(self.network, observation).argmax()]
