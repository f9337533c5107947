"""`crowdveil bench logs`. No part is timed. Only recovery and safety use the shipped weights."""

import torch

from benchmarks.logs import campaigns, classes, pricing, recovery, safety

torch.set_num_threads(1)  # the networks are too small to gain from more

PARTS = {
    "classes": classes.known_classes,
    "campaigns": campaigns.simulated_campaigns,
    "pricing": pricing.pricing,
    "recovery": recovery.recovery,
    "safety": safety.safety,
}
