"""The list of open sites, and starting at one. Times are seconds since the Unix epoch."""

from dataclasses import dataclass, field
from decimal import Decimal
from random import SystemRandom
from typing import TYPE_CHECKING, Any

from privacy.places import Place
from privacy.posterior import SHUFFLED_WITHIN_M, SITES_SHUFFLED
from workers_app.client.connection import UnreachableError, to_iso, to_seconds
from workers_app.client.offers import TIMES, Offer

if TYPE_CHECKING:
    from workers_app.client.phone import Phone


@dataclass(frozen=True)
class OpenTask:
    id: int
    name: str
    instructions: str
    lat: float
    lon: float
    opens_at: float
    closes_at: float  # the latest start
    duration_s: int
    reward: Decimal
    skills: tuple[str, ...]
    attributes: dict[str, str] = field(hash=False)
    site_moves: int = 0
    asks_code: bool = False


class Sites:
    """A phone's copy of the list, which is the same for every worker."""

    def __init__(self, phone: "Phone") -> None:
        self._phone = phone

    def fetch(self) -> None:
        """Downloads the list and the form. Both then serve for a day with no signal."""
        listed = self._phone.request("GET", "sites")
        self._phone.fetch_form(listed["form_version"])
        self._phone.keep("sites", listed["sites"])

    def nearest(self, vantage: Place) -> list[OpenTask]:
        """Lists the tasks that are open now, and that this phone has not done. It sends nothing.

        They are in order from a saved place's noisy point, as `places.vantage` gives it. People
        pick from the top, so an order from the true position would give that away. The
        first few are shuffled, or a pick would show which were passed over as too far.
        """
        now, done = self._phone.now(), set(self._phone.recall("done"))
        tasks = (
            _open_task(site, task)
            for site in self._phone.recall("sites")
            for task in site["tasks"]
            if task["id"] not in done
        )
        open_now = (task for task in tasks if task.opens_at <= now <= task.closes_at)
        ordered = sorted(open_now, key=lambda task: vantage.metres_from(task.lat, task.lon))
        metres = [vantage.metres_from(task.lat, task.lon) for task in ordered[:SITES_SHUFFLED]]
        count = sum(each <= metres[0] + SHUFFLED_WITHIN_M for each in metres)
        return SystemRandom().sample(ordered[:count], count) + ordered[count:]

    def start(
        self, task: OpenTask, *, mode: str = "walk", until: float | None = None, **limits: float
    ) -> Offer:
        """Says "I am here", and returns an offer to submit against at once.

        Given `until`, polls then bring the next stops. With no signal the offer is the phone's own:
        its reading takes a slot if one is still free when it arrives, and is kept either way.
        """
        asked: dict[str, Any] = {"task": task.id, "mode": mode, "site_moves": task.site_moves}
        asked |= {"until": to_iso(until)} if until else {}
        self._phone.outbox.flush()
        try:
            return Offer.from_json(self._phone.request("POST", "starts", json=asked | limits))
        except UnreachableError:
            return _own_offer(task, mode, self._phone.now())


def _open_task(site: dict[str, Any], task: dict[str, Any]) -> OpenTask:
    return OpenTask(
        id=task["id"],
        **{name: site[name] for name in ("name", "instructions", "lat", "lon", "attributes")},
        opens_at=to_seconds(task["opens_at"]),
        closes_at=to_seconds(task["closes_at"]),
        duration_s=task["duration_s"],
        reward=Decimal(task["reward"]),
        skills=tuple(task["skills"]),
        site_moves=site.get("moves", 0),
        asks_code=site.get("asks_code", False),
    )


def _own_offer(task: OpenTask, mode: str, now: float) -> Offer:
    """Its id is below zero, where none of the server's is."""
    same = ("name", "instructions", "lat", "lon", "reward", "duration_s", "attributes", "asks_code")
    values: dict[str, Any] = {name: getattr(task, name) for name in (*same, "site_moves")}
    values |= dict.fromkeys(TIMES, now)
    values |= {"start_by": task.closes_at, "expires_at": task.closes_at + task.duration_s}
    return Offer(
        id=-task.id, state="accepted", appointed=False, task=task.id, offline_by=mode, **values
    )
