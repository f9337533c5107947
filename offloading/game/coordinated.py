"""The uploads that minimise the worst latency, as a coordinator would set them.

The equilibrium ignores latency. Here, to finish by a time T, each user uploads only what their
phone cannot process by then, and T is the earliest at which those uploads are all served in time.
"""

import numpy as np

from offloading.columns import Floats
from offloading.game.problem import Game, divide


def solve(game: Game, seed: int = 0) -> Floats:
    limits, seconds_per_unit = game.limits, divide(np.ones(len(game)), game.bandwidth)

    def uploads_to_finish(deadline: float) -> Floats:
        return np.maximum(limits - game.local_speed * deadline, 0)

    # Twice the slowest phone's time, so that rounding leaves nobody a sliver to upload.
    low, high = 0.0, 2 * (limits / game.local_speed).max(initial=0)
    while high - low > 1e-15 * high:
        deadline = (low + high) / 2
        uploads = uploads_to_finish(deadline)
        served = (uploads * seconds_per_unit).max() + uploads.sum() / game.capacity
        low, high = (low, deadline) if served <= deadline else (deadline, high)
    return uploads_to_finish(high)
