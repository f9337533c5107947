"""Random weights in the published ResNet-18's layout, for timing and testing with no download."""

from pathlib import Path

import numpy as np
import safetensors.numpy


def random_weights(folder: Path, width: int = 8, seed: int = 0) -> Path:
    rng, weights = np.random.default_rng(seed), {}

    def add(convolution: str, norm: str, inputs: int, outputs: int, side: int) -> None:
        shape = outputs, inputs, side, side
        weights[f"{convolution}.weight"] = rng.normal(0, (inputs * side**2) ** -0.5, shape)
        for part in ("weight", "running_var"):
            weights[f"{norm}.{part}"] = rng.uniform(0.5, 1.5, outputs)
        for part in ("bias", "running_mean"):
            weights[f"{norm}.{part}"] = rng.normal(0, 0.1, outputs)

    add("conv1", "bn1", 3, inputs := 8 * width, 7)
    for group in range(4):
        outputs = 8 * width * 2**group
        for block in (f"layer{group + 1}.0", f"layer{group + 1}.1"):
            add(f"{block}.conv1", f"{block}.bn1", inputs, outputs, 3)
            add(f"{block}.conv2", f"{block}.bn2", outputs, outputs, 3)
            if inputs != outputs:
                add(f"{block}.downsample.0", f"{block}.downsample.1", inputs, outputs, 1)
            inputs = outputs
    folder.mkdir(parents=True, exist_ok=True)
    single = {name: values.astype(np.float32) for name, values in weights.items()}
    safetensors.numpy.save_file(single, folder / "model.safetensors")
    return folder
