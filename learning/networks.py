"""The small networks that the learners train."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn


class SeparateLinear(nn.Module):
    """A linear layer for each of several agents, run as one batched product.

    Takes (..., agents, inputs). The agents share no parameter, so under an elementwise optimiser
    such as Adam each learns as if it were alone.
    """

    def __init__(self, agents: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        weights = [nn.init.orthogonal_(torch.empty(inputs, outputs), gain) for _ in range(agents)]
        self.weight = nn.Parameter(torch.stack(weights))
        self.bias = nn.Parameter(torch.zeros(agents, 1, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        by_agent = inputs.reshape(-1, *inputs.shape[-2:]).transpose(0, 1)
        outputs = torch.baddbmm(self.bias, by_agent, self.weight)
        return outputs.transpose(0, 1).reshape(*inputs.shape[:-1], -1)


def mlp(
    sizes: Sequence[int],
    *,
    activation: Callable[[], nn.Module] = nn.Tanh,
    output_gain: float = 1.0,
    agents: int | None = None,
) -> nn.Sequential:
    """Builds layers from `sizes[0]` inputs to `sizes[-1]` outputs, the last with no activation.

    With `agents`, there is a separate network for each: see `SeparateLinear`.
    """

    def linear(inputs: int, outputs: int, gain: float) -> nn.Module:
        if agents is not None:
            return SeparateLinear(agents, inputs, outputs, gain)
        layer = nn.Linear(inputs, outputs)
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
        return layer

    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes[:-1]):
        layers += [linear(inputs, outputs, math.sqrt(2)), activation()]
    return nn.Sequential(*layers, linear(sizes[-2], sizes[-1], output_gain))


class GaussianPolicy(nn.Module):
    """Independent normal actions: a network gives the means, and the spread is learned apart."""

    def __init__(
        self,
        observations: int,
        actions: int,
        *,
        hidden: Sequence[int] = (64, 64),
        std: float = 1.0,
        agents: int | None = None,
    ) -> None:
        super().__init__()
        # A small last layer starts every mean near zero, whatever is observed.
        self.mean = mlp([observations, *hidden, actions], output_gain=0.01, agents=agents)
        shape = (actions,) if agents is None else (agents, actions)
        self.log_std = nn.Parameter(torch.full(shape, math.log(std)))

    def forward(self, observations: Tensor) -> torch.distributions.Independent:
        normal = torch.distributions.Normal(
            self.mean(observations), self.log_std.exp(), validate_args=False
        )
        return torch.distributions.Independent(normal, 1, validate_args=False)

    @torch.no_grad()
    def sample(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Samples actions, and returns them with their log-probabilities."""
        distribution = self(observations)
        actions = distribution.sample()
        return actions, distribution.log_prob(actions)


def adam(network: nn.Module, rate: float) -> torch.optim.Adam:
    # On networks this small the unfused step costs as much as the backward pass.
    return torch.optim.Adam(network.parameters(), lr=rate, fused=True)


@contextmanager
def one_thread() -> Iterator[None]:
    """On a busy machine, threads that wait for each other make a small network much slower."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
