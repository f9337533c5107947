"""From the pools to prices: `market` sums the pools up, and an action weighs its features."""
