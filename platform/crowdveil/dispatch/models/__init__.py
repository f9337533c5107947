from crowdveil.dispatch.models.offers import Offer
from crowdveil.dispatch.models.rounds import Lease, Round
from crowdveil.dispatch.models.workers import CheckIn, Worker

__all__ = ["CheckIn", "Lease", "Offer", "Round", "Worker"]
