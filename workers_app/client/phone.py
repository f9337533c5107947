"""One worker in one campaign. No method that sends anything takes a true position."""

import base64
import json
import time
import uuid
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import httpx

from crowdveil.core.tokens import new_code, new_token, tidy_code
from privacy.places import Place, Places
from workers_app.client import photos as photo_files
from workers_app.client.bookings import Bookings
from workers_app.client.connection import BRIEFLY_IDLE, TIMEOUT_SECONDS, RefusedError, send, to_iso
from workers_app.client.news import News
from workers_app.client.offers import Offer
from workers_app.client.outbox import Entry, Outbox
from workers_app.client.sites import Sites
from workers_app.client.stores import Store

if TYPE_CHECKING:
    from workers_app.client.maps import PhoneMap

RATE_LIMIT_PAUSE_SECONDS = 5
REMEMBERED_TASKS = 1000  # that were done, to leave out of the list of sites


class Phone:
    """One worker's phone in one campaign. Times are seconds since the Unix epoch, by `clock`.

    For several campaigns, give their phones one store, so that they share places and the draw
    budget, and each its own `account` name. Phones may share an `http` client.
    """

    def __init__(
        self,
        url: str,
        store: Store,
        *,
        account: str = "default",
        clock: Callable[[], float] = time.time,
        http: httpx.Client | None = None,
        form_format: int = 1,
    ) -> None:
        """With a `form_format` of 2, the caller undertakes to show every type, and logic."""
        self._form_format = form_format
        self._api = f"{url.rstrip('/')}/api/v1/phone/"
        self._store, self._key, self._clock = store, f"account/{account}", clock
        self._map_key = f"map/{account}"
        self._kept = f"kept/{account}/"
        self._owns_http = http is None
        self._http = http or httpx.Client(timeout=TIMEOUT_SECONDS, limits=BRIEFLY_IDLE)
        self.places = Places(store, clock)
        self.bookings, self.sites, self.news = Bookings(self), Sites(self), News(self)
        self.outbox = Outbox(
            store, f"outbox/{account}/", self.request, clock, self.news.note_receipt
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._owns_http:
            self._http.close()

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Calls an endpoint under /api/v1/phone/ as this worker. Options are httpx's."""
        response = self._send(method, path, **options)
        return response.json() if response.content else None

    def download(self, path: str, kind: str = "application/octet-stream") -> bytes:
        return self._send("GET", path, expect=kind).content

    def now(self) -> float:
        return self._clock()

    def keep(self, name: str, value: Any) -> None:
        """Stores something for use with no signal, until the account is forgotten."""
        self._store.update(self._kept + name, lambda _: value)

    def recall(self, name: str) -> list[Any]:
        return self._store.get(self._kept + name) or []

    # The account

    def invitation(self, code: str) -> dict[str, Any]:
        """Returns the campaign behind a code or join link, to show before the worker agrees."""
        return self._enter("invitation", code=_code_in(code))

    def join(self, code: str) -> dict[str, Any]:
        token, recovery_code = self._secrets()
        return self._enter("join", code=_code_in(code), token=token, recovery_code=recovery_code)

    def recover(self, recovery_code: str) -> dict[str, Any]:
        """Moves an account here, with the noisy points that the server still holds.

        It is refused if that would displace another account, or that account's unsent readings.
        """
        token, earlier_code = self._secrets()
        is_another = tidy_code(recovery_code) != tidy_code(earlier_code)
        if is_another and self.outbox.entries():
            raise ValueError("Another account has unsent readings here. Use another account name.")
        # While the token belongs to another account, the server refuses it.
        profile = self._enter("recover", token=token, recovery_code=recovery_code)
        self._remember(recovery_code=recovery_code)
        if is_another:
            self._remember(form={})  # another campaign's may have the same version
            for key in self._store.keys(self._kept):
                self._store.update(key, lambda _: None)
        for point in profile["points"]:
            place = Place("Earlier place", point["lat_e3"], point["lon_e3"], point["privacy"])
            self.places.adopt(place)
        return profile

    @property
    def recovery_code(self) -> str:
        return self._account["recovery_code"]

    def profile(self) -> dict[str, Any]:
        """Returns the campaign, the earnings and the claim code."""
        return self.request("GET", "account")

    def add_skills(self, code: str) -> dict[str, Any]:
        """Uses an invitation that came after joining."""
        return self.request("POST", "account/skills", json={"code": _code_in(code)})

    def own_data(self) -> dict[str, Any]:
        """Returns everything that the server holds, with each photo as a JPEG in base64."""
        data = self.request("GET", "account/data")
        for photos in (reading["photos"] for reading in data["readings"]):
            for key, photo_id in photos.items():
                photos[key] = self._patiently(f"account/photos/{photo_id}")["jpeg"]
        return data

    def leave(self) -> None:
        """Erases the account on the server and here."""
        self.request("DELETE", "account")
        self.forget()

    def forget(self) -> None:
        """Erases what is here, as after the account has moved.

        The places go with the last account.
        """
        for entry in self.outbox.entries():
            self.outbox.discard(entry)
        for key in (*self._store.keys(self._kept), self._map_key, self._key):
            self._store.update(key, lambda _: None)
        if not self._store.keys("account/"):
            for place in self.places.saved():
                self.places.forget(place.name)

    # The shift

    def check_in(
        self,
        place: str | None,
        *,
        until: float,
        mode: str = "walk",
        starts_at: float | None = None,
        speed_kmh: float | None = None,
        cost_per_km: float | None = None,
        max_leg_km: float | None = None,
        max_tasks: int | None = None,
    ) -> None:
        """Starts a shift from the saved place of this name or, with None, from the last task's
        site.

        Save a place first with `places.draw`, having offered the worker `places.near`.
        """
        optional = {
            "starts_at": starts_at and to_iso(starts_at),
            "speed_kmh": speed_kmh,
            "cost_per_km": cost_per_km,
            "max_leg_km": max_leg_km,
            "max_tasks": max_tasks,
        }
        point = None if place is None else self.saved_point(place)
        shift = {"point": point, "mode": mode, "until": to_iso(until)}
        given = {name: value for name, value in optional.items() if value is not None}
        self.request("PUT", "shift", json=shift | given)

    def end_shift(self) -> None:
        """Sends the outbox, and then ends the shift, which gives back every open offer."""
        self.send_outbox()
        self.request("DELETE", "shift")

    def send_outbox(self) -> None:
        """Sends what waits, before offers are given back. It refuses if some must wait longer."""
        self.outbox.flush()
        if any(entry.not_before > self._clock() for entry in self.outbox.entries()):
            raise ValueError("A reading waits for its form to open, and would go unpaid.")

    def poll(self) -> list[Offer]:
        """Sends what waits in the outbox, and fetches the open offers and any announcements."""
        self.outbox.flush()
        news = self.request("GET", "offers")
        self.fetch_form(news["form_version"])
        self.news.follow(news["announcements_version"])
        done = {entry.offer_id for entry in self.outbox.entries() if not entry.refusal}
        return [Offer.from_json(offer) for offer in news["offers"] if offer["id"] not in done]

    def accept(self, offer: Offer) -> Offer:
        """Accepts an offer.

        Let a person decide: a rule on true distance gives the position away within days.
        """
        return Offer.from_json(self.request("POST", f"offers/{offer.id}/accept"))

    def decline(self, offer: Offer) -> None:
        self.request("POST", f"offers/{offer.id}/decline")

    # The map

    def update_map(self) -> bool:
        """Downloads the campaign's map if it has changed, and tells whether it had.

        Call it on joining and on a schedule, never because of where the worker is.
        """
        version = self.profile()["map"]
        if version == self._account.get("map"):
            return False
        file = version and self.request("GET", f"maps/{version}")
        self._store.update(self._map_key, lambda _: file)
        self._remember(map=version)
        return True

    def street_map(self) -> "PhoneMap | None":
        """Opens the map that is held, if any. It sends nothing."""
        from workers_app.client.maps import PhoneMap  # few programs need scipy loaded

        return (file := self._store.get(self._map_key)) and PhoneMap(file)

    # Push

    def push_key(self) -> str | None:
        """Returns the key to give a push service, or None if the server sends no push."""
        return self.request("GET", "push")["key"]

    def subscribe(self, endpoint: str, *, p256dh: str, auth: str) -> None:
        """Has news sent to this Web Push endpoint. Poll when a message comes."""
        keys = {"p256dh": p256dh, "auth": auth}
        self.request("PUT", "push", json={"endpoint": endpoint, "keys": keys})

    def unsubscribe(self) -> None:
        self.request("DELETE", "push")

    # Readings

    @property
    def form(self) -> dict[str, Any]:
        """Returns the form's `version` and `fields`, as of the last poll with an offer."""
        return self._account["form"]

    def fetch_form(self, version: int | None) -> None:
        """Fetches a version that is new, now, as it may be needed where there is no signal."""
        if version and version != self._account.get("form", {}).get("version"):
            self._remember(form=self.request("GET", f"forms/{version}"))

    def submit(
        self,
        offer: Offer,
        answers: Mapping[str, Any],
        photos: Mapping[str, bytes] | None = None,
        *,
        form_version: int | None = None,
        form_seconds: float | None = None,
        publishable: bool = False,
        site_code: str = "",
    ) -> dict[str, Any] | None:
        """Submits a reading, and returns its receipt, or None while it waits in the outbox.

        It waits there for signal, and for the time at which the task's form opens. Say that it
        is `publishable` only if its author was told that results may be published.
        If the offer `asks_code`, a reading without the `site_code` is flagged for review.
        """
        begun_offline = {
            "task": offer.task,
            "mode": offer.offline_by,
            "site_moves": offer.site_moves,
        }
        reading = (begun_offline if offer.offline_by else {"offer": offer.id}) | {
            "form_version": form_version or self.form["version"],
            "answers": dict(answers),
            "photos": {
                key: base64.b64encode(photo_files.reencode(photo)).decode()
                for key, photo in (photos or {}).items()
            },
            "taken_at": to_iso(max(self._clock(), offer.opens_at)),
        }
        if form_seconds is not None:
            reading["form_seconds"] = form_seconds
        if self._account.get("form", {}).get("format", 1) > 1:
            reading["circumstances"] = {"site": offer.attributes}
        if site_code:
            reading["site_code"] = site_code
        if publishable:
            reading["publishable"] = True
        json.dumps(reading, allow_nan=False)  # what cannot be sent must not clog the outbox
        path = f"readings/{uuid.uuid4()}"
        self.keep("done", [*self.recall("done")[-REMEMBERED_TASKS:], offer.task])
        return self.outbox.post(
            Entry(offer.id, "PUT", path, reading, offer.opens_at, task=offer.task, name=offer.name)
        )

    def report_impossible(self, offer: Offer, note: str = "") -> None:
        if offer.offline_by:
            raise ValueError("A task that was begun offline cannot be reported. Start it again.")
        path = f"offers/{offer.id}/impossible"
        self.outbox.post(Entry(offer.id, "POST", path, {"note": note}, offer.opens_at))

    def saved_point(self, name: str) -> dict[str, Any]:
        if (place := self.places.named(name)) is None:
            raise ValueError(f"There is no saved place named {name!r}.")
        return {"lat_e3": place.lat_e3, "lon_e3": place.lon_e3, "privacy": place.preset}

    def _patiently(self, path: str) -> Any:
        """Hundreds of photos in a row would run into the server's rate limit."""
        while True:
            try:
                return self.request("GET", path)
            except RefusedError as refusal:
                if refusal.code != "throttled":
                    raise
            time.sleep(RATE_LIMIT_PAUSE_SECONDS)

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._account['token']}"} | options.pop("headers", {})
        if self._form_format > 1:
            headers["Crowdveil-Form-Format"] = str(self._form_format)
        return send(self._http, method, self._api + path, headers=headers, **options)

    def _enter(self, path: str, **body: str) -> dict[str, Any]:
        return send(self._http, "POST", self._api + path, json=body).json()

    def _secrets(self) -> tuple[str, str]:
        """Makes the token and recovery code.

        They are stored before they are sent, so that a retry reaches the same account.
        """
        fresh = {"token": new_token(), "recovery_code": new_code(24)}
        account = self._store.update(self._key, lambda stored: stored or fresh)
        return account["token"], account["recovery_code"]

    def _remember(self, **values: Any) -> None:
        self._store.update(self._key, lambda account: account and account | values)

    @property
    def _account(self) -> dict[str, Any]:
        if (account := self._store.get(self._key)) is None:
            raise ValueError("This phone has not joined a campaign.")
        return account


def _code_in(link: str) -> str:
    return link.rpartition("=")[2]
