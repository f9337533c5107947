"""Location privacy: the noise that a phone adds, and the rules that keep it from averaging away."""

from privacy.sampler import PRESETS, perturb

__all__ = ["PRESETS", "perturb"]
