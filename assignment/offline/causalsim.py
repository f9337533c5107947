"""CausalSim (Alomar et al., 2023) at rank 1, in logarithms, where its product is a sum.

An encoder finds each task's latent from its outcome and class. Policies were drawn at random, so
the true latent says nothing about which one was on duty: a discriminator tries to tell, and the
encoder learns to rebuild the outcome while leaving it guessing.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from assignment.offline.traces import Factored, Traces
from assignment.pools import Bools, Floats
from learning.networks import mlp


@dataclass(frozen=True)
class CausalSimSettings:
    kappas: tuple[float, ...] = (0.1, 0.3, 1.0)  # weights of the adversarial loss, to choose among
    iterations: int = 300
    discriminator_steps: int = 10  # for each of the encoder's
    batch: int = 128  # for the discriminator; the encoder takes four times as many
    hidden: tuple[int, ...] = (16, 16)
    rate: float = 0.02  # at first; it falls to zero, which settles the two players


SETTINGS = CausalSimSettings()


def causalsim(
    traces: Traces, subsets: list[Bools], seed: int = 0, settings: CausalSimSettings = SETTINGS
) -> dict[float, list[Factored]]:
    """Fits every kappa on every subset of the traces, side by side. Each estimates all traces."""
    kappas = settings.kappas
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        fits = train(traces, subsets * len(kappas), np.repeat(kappas, len(subsets)), settings)
    return {kappa: fits[i * len(subsets) :][: len(subsets)] for i, kappa in enumerate(kappas)}


def train(
    traces: Traces, subsets: list[Bools], kappas: Floats, settings: CausalSimSettings
) -> list[Factored]:
    """Trains a model for each subset of traces and its kappa. Tensors are (rows, models, ...)."""
    models, log_outcomes = len(subsets), np.log(traces.outcome)
    centre, scale = log_outcomes.mean(), log_outcomes.std() + 1e-6
    inputs = np.column_stack(
        [(log_outcomes - centre) / scale, np.eye(traces.classes)[traces.action]]
    )
    seen, policy = torch.tensor(inputs).float(), torch.tensor(traces.policy)
    allowed, kappa = torch.tensor(np.array(subsets)).float(), torch.tensor(kappas).float()

    encoder = mlp([seen.shape[1], *settings.hidden, 1], output_gain=0.01, agents=models)
    embedding = nn.Parameter(torch.zeros(models, traces.classes))
    discriminator = mlp([1, *settings.hidden, traces.policies], output_gain=0.1, agents=models)
    # Little momentum, or the two players circle each other.
    encoding, discriminating = (
        torch.optim.Adam(parameters, settings.rate, betas=(0.5, 0.99), fused=True)
        for parameters in ([*encoder.parameters(), embedding], list(discriminator.parameters()))
    )

    def encode(batch: Tensor) -> Tensor:
        return batch[..., :1] + encoder(batch)

    def cross_entropy(latent: Tensor, rows: Tensor) -> Tensor:
        logits = discriminator(latent).permute(1, 2, 0)
        return nn.functional.cross_entropy(logits, policy[rows].T, reduction="none").mean(1)

    for iteration in range(settings.iterations):
        encoding.param_groups[0]["lr"] = settings.rate * (1 - iteration / settings.iterations)
        size = settings.batch * max(4, settings.discriminator_steps)
        drawn = torch.multinomial(allowed, size, replacement=True).T
        with torch.no_grad():
            latents = encode(seen[drawn])
        for step in range(settings.discriminator_steps):
            part = slice(step * settings.batch, (step + 1) * settings.batch)
            descend(discriminating, cross_entropy(latents[part], drawn[part]).sum())

        rows = drawn[: 4 * settings.batch]
        batch = seen[rows]
        latent = encode(batch)
        rebuilt = latent[..., 0] + (batch[..., 1:] * embedding).sum(-1)
        error = (rebuilt - batch[..., 0]).square().mean(0)
        descend(encoding, (error - kappa * cross_entropy(latent, rows)).sum())

    with torch.no_grad():
        parts = [encode(part[:, None].expand(-1, models, -1)) for part in seen.split(4096)]
        found = torch.cat(parts)[..., 0].double().numpy().T
    factors = embedding.detach().double().numpy()
    return [Factored(centre + scale * u, scale * e) for u, e in zip(found, factors, strict=True)]


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
