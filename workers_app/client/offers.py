"""An offer as the phone sees it."""

from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, Self

from privacy.sampler import distance_m
from workers_app.client.connection import to_seconds

TIMES = ("set_off_at", "starts_at", "opens_at", "start_by", "expires_at")
FAR_M = 150  # from a site, beyond the position's own uncertainty


@dataclass(frozen=True)
class Offer:
    """An offer as the phone holds it.

    Times are seconds since the Unix epoch, by the campaign's clock.
    """

    id: int
    state: str  # offered or accepted
    name: str
    instructions: str
    lat: float
    lon: float
    reward: Decimal
    duration_s: int
    appointed: bool
    set_off_at: float
    starts_at: float  # as planned
    opens_at: float  # the form opens no earlier
    start_by: float
    expires_at: float  # to answer by or, once accepted, to submit by
    attributes: dict[str, str] = field(default_factory=dict, hash=False)  # of the site
    task: int = 0
    asks_code: bool = False  # the site has a sign, whose code should go with the reading
    offline_by: str = ""  # the travel mode, if the phone began it at its site with no signal
    site_moves: int = 0  # then, how often the list said that its site had moved

    def is_far_from(self, lat: float, lon: float, accuracy_m: float = 0) -> bool:
        """Tells whether to warn a worker who is there. Never let it decide what is sent or when."""
        return distance_m(lat, lon, self.lat, self.lon) - accuracy_m > FAR_M

    @classmethod
    def from_json(cls, offer: dict[str, Any]) -> Self:
        values = {own.name: offer[own.name] for own in fields(cls) if own.name in offer}
        values |= {name: to_seconds(offer[name]) for name in TIMES}
        values["reward"] = Decimal(offer["reward"])
        return cls(**values)
