"""Whether the noise is right, what it costs, and what a month of data gives away."""

from benchmarks.privacy import audit, homes, welfare

PARTS = {"audit": audit.run, "welfare": welfare.run, "homes": homes.run}
