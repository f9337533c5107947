"""ResNet-18 (He et al., 2016) as the three stages of an early-exit network.

Its first layers tell photos apart too poorly to answer for them, whereas a smaller copy of a photo
is often enough (Yang et al., 2020). So the first stage is a glance: its head runs the first three
groups of layers on a quarter of the pixels, and its block passes the photo on as it is. The second
stage runs those layers on the whole photo, and the third runs the last group.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from offloading.split.card import PRETRAINED_SIDE
from offloading.split.network import ExitNetwork, head

# Of ImageNet's colours, from 0 to 255.
MEAN = 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
DEVIATION = 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
EPSILON = 1e-5  # of the batch normalisations
CHANNELS = 8  # of the first layer, for each unit of width. The published network has a width of 8


class Standardise(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels - MEAN) / DEVIATION).contiguous(memory_format=torch.channels_last)


class Residual(nn.Module):
    """A basic block, which halves the side wherever it doubles the channels."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1)
        self.downsample = nn.Sequential(*[nn.Conv2d(inputs, outputs, 1, stride)] * (stride > 1))
        self.relu = nn.ReLU(inplace=True)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.relu(self.conv2(self.relu(self.conv1(inputs))) + self.downsample(inputs))


class ResNet18(nn.Module):
    """The layers under their published names, with no batch normalisation and no classifier."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = a, b, c, d = [CHANNELS * width * factor for factor in (1, 2, 4, 8)]
        self.conv1 = nn.Conv2d(3, a, 7, stride=2, padding=3)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Residual(inputs, outputs), Residual(outputs, outputs))
            for inputs, outputs in [(a, a), (a, b), (b, c), (c, d)]
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def take_weights(self, published: Mapping[str, Tensor]) -> None:
        """Folds each batch normalisation into the convolution before it.

        The result is rounded to half precision, in which a model file stores it.
        """
        folded = {}
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d):
                norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
                gain, shift, mean, variance = (
                    published[f"{norm}.{part}"].float()
                    for part in ("weight", "bias", "running_mean", "running_var")
                )
                scale = gain / (variance + EPSILON).sqrt()
                folded[f"{name}.weight"] = published[f"{name}.weight"] * scale.view(-1, 1, 1, 1)
                folded[f"{name}.bias"] = shift - mean * scale
        self.load_state_dict({name: tensor.half() for name, tensor in folded.items()})

    def with_exits(self, classes: int) -> ExitNetwork:
        """Builds the network on these very layers. Each head ends in its one linear layer."""
        stem = Standardise(), self.conv1, nn.MaxPool2d(3, 2, padding=1), nn.ReLU(inplace=True)
        early = nn.Sequential(*stem, self.layer1, self.layer2, self.layer3)
        late = nn.Sequential(self.layer4, nn.AdaptiveAvgPool2d(1))
        *_, early_channels, late_channels = self.channels
        heads = [
            nn.Sequential(nn.AvgPool2d(2), early, *head((early_channels, 7, 7), classes)),
            head((early_channels, 14, 14), classes),
            head((late_channels,), classes),
        ]
        shape = 3, PRETRAINED_SIDE, PRETRAINED_SIDE
        return ExitNetwork([nn.Identity(), early, late], shape, classes, heads)
