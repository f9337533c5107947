"""How often the photo check is wrong, and how long it takes in a large campaign."""

from benchmarks.evidence.errors import copies, places, unrelated
from benchmarks.harness import Bench
from benchmarks.installation import installation


def lookup(bench: Bench) -> None:
    installation()
    from benchmarks.evidence.looking_up import time_look_ups  # needs Django to be set up

    time_look_ups(bench)


PARTS = {"copies": copies, "places": places, "unrelated": unrelated, "lookup": lookup}
