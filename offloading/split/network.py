"""A network that answers at the first head that is sure enough (Teerapittayanon et al., 2016)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


@dataclass(frozen=True)
class Answer:
    label: int
    exit: int  # the stage that answered, from 0


class Entropy(nn.Module):
    """Computes H = −Σ p ln p from logits. It is a module, so it is timed like any other layer."""

    def forward(self, logits: Tensor) -> Tensor:
        return torch.special.entr(logits.softmax(-1)).sum(-1)


class ExitNetwork(nn.Module):
    """Any sequence of blocks, with a classifier head after each. A head is linear unless given."""

    def __init__(
        self,
        blocks: Sequence[nn.Module],
        input_shape: Sequence[int],
        classes: int,
        heads: Sequence[nn.Module] | None = None,
    ) -> None:
        super().__init__()
        if not blocks:
            raise ValueError("a network needs at least one block")
        self.blocks = nn.ModuleList(blocks).eval()
        self.shapes = [tuple(input_shape)]  # of what enters each block, and leaves the last
        with torch.no_grad():
            for block in blocks:
                self.shapes.append(tuple(block(torch.zeros(1, *self.shapes[-1])).shape[1:]))
        self.heads = nn.ModuleList(heads or [head(shape, classes) for shape in self.shapes[1:]])
        self.entropy = Entropy()
        self.thresholds = [0.0] * (len(blocks) - 1)  # the last head always answers
        self.eval()

    def forward(self, inputs: Tensor) -> Tensor:
        """Returns every head's logits, as (heads, inputs, classes)."""
        logits = []
        for block, classify in zip(self.blocks, self.heads, strict=True):
            inputs = block(inputs)
            logits.append(classify(inputs))
        return torch.stack(logits)

    @torch.inference_mode()
    def run(
        self, values: NDArray, start: int = 0, stop: int | None = None, last: int | None = None
    ) -> Answer | NDArray:
        """Runs one input through the stages from `start` up to `stop`.

        Returns the answer if a head gave one, or else the activations to resume from at `stop`.
        Stage `last` answers however unsure it is.
        """
        if stop == start:
            return values
        last = len(self.blocks) - 1 if last is None else last
        activations = torch.from_numpy(np.array(values[None], np.float32, order="C"))
        for stage in range(start, len(self.blocks) if stop is None else stop):
            activations = self.blocks[stage](activations)
            if stage != last and not self.may_answer(stage):
                continue
            logits = self.heads[stage](activations)
            if stage == last or self.entropy(logits).item() < self.thresholds[stage]:
                return Answer(int(logits.argmax()), stage)
        return activations[0].numpy()

    def may_answer(self, stage: int) -> bool:
        """Tells whether a head is worth running. No entropy is below a threshold of zero."""
        return stage == len(self.thresholds) or self.thresholds[stage] > 0

    def finish(self, values: NDArray, start: int = 0, last: int | None = None) -> Answer:
        answer = self.run(values, start, last=last)
        if not isinstance(answer, Answer):
            raise ValueError(f"there is no stage {start} to resume from")
        return answer


def head(shape: tuple[int, ...], classes: int) -> nn.Sequential:
    """Builds a head of one linear layer. Feature maps are first averaged down to a 2 × 2 grid."""
    if len(shape) == 3:
        return nn.Sequential(nn.AdaptiveAvgPool2d(2), *head((shape[0] * 4,), classes))
    return nn.Sequential(nn.Flatten(), nn.Linear(math.prod(shape), classes))


def photo_blocks(width: int) -> list[nn.Module]:
    """Builds the small backbone, for RGB photos of 32 pixels a side or more.

    The first block is cheap, since every photo pays for it. Each block's output is smaller than
    the last one's, and than the photo, so a later cut always sends less.
    """

    def layer(inputs: int, outputs: int, pool: bool = False) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        pooling = [nn.MaxPool2d(2)] if pool else []
        return [convolution, *pooling, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]

    a, b, c, d, e = (width * factor for factor in (3, 8, 5, 16, 32))
    centre = nn.BatchNorm2d(3, affine=False)
    blocks: list[nn.Module] = [
        nn.Sequential(
            centre, *layer(3, a, pool=True), *layer(a, b, pool=True), *layer(b, b), *layer(b, c)
        ),
        nn.Sequential(*layer(c, d), *layer(d, d, pool=True)),
        nn.Sequential(*layer(d, e), *layer(e, e, pool=True)),
    ]
    # A quarter faster on a CPU than the default layout.
    return [block.to(memory_format=torch.channels_last) for block in blocks]  # type: ignore[call-overload]
