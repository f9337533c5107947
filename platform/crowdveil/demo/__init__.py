"""A day of the whole system, with simulated phones."""
