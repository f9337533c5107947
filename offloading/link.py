"""What a phone may say about its link.

An exact rate tells how far the mast is, so a phone reports one of a few steps, a factor of four
apart, and acts on that step alone.
"""

import math

BANDWIDTH_STEPS_KBPS = (0, 16, 64, 256, 1024, 4096, 16384, 65536)
# Assumed, not measured: the cut is seen by the server, and must not reflect the way to the mast.
ROUND_TRIP_SECONDS = 0.05


def bandwidth_step(kbps: float) -> int:
    """Rounds to the nearest step by ratio. Under half of the lowest, a link counts as none."""
    if not kbps >= 0:
        raise ValueError(f"bandwidth must be zero or more, not {kbps}")
    return max(step for step in BANDWIDTH_STEPS_KBPS if step / 2 <= kbps)


def bytes_per_second(kbps: float) -> float:
    return kbps * 1000 / 8


def duration_step(seconds: float) -> int:
    """Rounds to a power of two of milliseconds, since an exact speed would mark out one phone."""
    if not 0 <= seconds < math.inf:
        raise ValueError(f"a duration must be zero or more, not {seconds}")
    return 2 ** round(math.log2(max(1, 1000 * seconds)))
