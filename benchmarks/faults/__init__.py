"""Kills the server's processes during busy campaigns, and then audits the books."""

from benchmarks.harness import Bench
from benchmarks.installation import installation


def faults(bench: Bench) -> None:
    services = installation()
    from benchmarks.faults.ordeal import run_ordeal  # needs Django to be set up

    run_ordeal(bench, services)


PARTS = {"faults": faults}
