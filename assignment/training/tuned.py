"""What PPO changes, as one network: the action, and the trust in the appraisers."""

import copy

import torch
from torch import Tensor, nn

from assignment.policies.learned import PPOPolicy, weights_of
from assignment.pools import Floats
from assignment.pricing.appraisers import Appraisers
from assignment.pricing.spaces import ACTIONS, OBSERVATIONS, SITUATIONS, TRUST
from assignment.pricing.weights import layer_sizes
from learning.networks import mlp

INPUTS, OUTPUTS = len(OBSERVATIONS) + len(SITUATIONS), len(ACTIONS) + len(TRUST)
# Every day says something about the trust, and about the part of the action that ignores the state.
# So those are learned this much faster. At their rate, the rest would fit the days' noise.
SPEED = 20


def starting_weights(action: Floats, appraisers: Appraisers | None = None) -> bytes:
    """Returns weights that give about that action, whatever they observe."""
    network = mlp(layer_sizes("ppo"), output_gain=0.01)
    return weights_of(shifted(network, torch.tensor(action)), appraisers)


def shifted(network: nn.Sequential, offset: Tensor) -> nn.Sequential:
    network = copy.deepcopy(network)
    network.state_dict()[f"{len(network) - 1}.bias"] += offset.detach()
    return network


class TunedNetwork(nn.Module):
    """Takes an observation and a situation. It gives the action, and the change in the trust."""

    def __init__(self, start: bytes | Floats) -> None:
        super().__init__()
        policy = PPOPolicy(start if isinstance(start, bytes) else starting_weights(start))
        self.network, self.appraisers = policy.network, policy.appraisers
        self.offset = nn.Parameter(torch.zeros(len(ACTIONS)))
        self.trust = nn.Parameter(torch.zeros(len(SITUATIONS), len(TRUST)))

    def forward(self, inputs: Tensor) -> Tensor:
        observations, situations = inputs.split([len(OBSERVATIONS), len(SITUATIONS)], dim=-1)
        action = self.network(observations) + SPEED * self.offset
        return torch.cat([action, SPEED * situations @ self.trust], dim=-1)

    def weights(self) -> bytes:
        """Returns the same policy as a file of weights."""
        if appraisers := copy.deepcopy(self.appraisers):
            appraisers.trust += SPEED * self.trust.detach()
        return weights_of(shifted(self.network, SPEED * self.offset), appraisers)
