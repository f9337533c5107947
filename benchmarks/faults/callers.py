"""Phones and publishers that repeat each request until it is answered, as real ones do."""

import base64
import random
import threading
import uuid
from collections import Counter
from datetime import datetime
from io import BytesIO
from typing import Any

import httpx
from PIL import Image


def _photo() -> str:
    Image.new("RGB", (64, 48), "teal").save(out := BytesIO(), "JPEG")
    return base64.b64encode(out.getvalue()).decode()


class Caller(threading.Thread):
    pause = 1.0

    def __init__(self, http: httpx.Client, token: str, stop: threading.Event, seed: int) -> None:
        super().__init__(daemon=True)
        self.http, self.stop, self.random = http, stop, random.Random(seed)
        self.headers = {"Authorization": f"Bearer {token}"}
        self.statuses: Counter[int] = Counter()  # 0 stands for no answer

    def run(self) -> None:
        while not self.stop.wait(self.pause * self.random.uniform(0.5, 1.5)):
            self.act()

    def act(self) -> None:
        raise NotImplementedError

    def call(self, method: str, path: str, body: Any = None) -> Any:
        """The answer's JSON if it is a success, and else None."""
        while not self.stop.is_set():
            try:
                response = self.http.request(method, path, json=body, headers=self.headers)
            except httpx.TransportError:
                self.statuses[0] += 1
            else:
                self.statuses[response.status_code] += 1
                if response.status_code < 500:
                    return response.json() if response.is_success and response.content else None
            self.stop.wait(0.5)
        return None


class Volunteer(Caller):
    photo = _photo()

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.acknowledged: dict[str, float] = {}  # each reading's level, by its id

    def act(self) -> None:
        news = self.call("GET", "phone/offers")
        for offer in news["offers"] if news else []:
            if offer["state"] == "offered":
                answer = "accept" if self.random.random() < 0.9 else "decline"
                self.call("POST", f"phone/offers/{offer['id']}/{answer}")
            elif datetime.fromisoformat(offer["starts_at"]) <= datetime.fromisoformat(news["now"]):
                self.submit(offer["id"])

    def submit(self, offer_id: int) -> None:
        level, reading_id = self.random.uniform(30, 90), str(uuid.uuid4())
        body = {"offer": offer_id, "form_version": 1, "answers": {"level": level}}
        for _ in range(self.random.choice([1, 1, 1, 2])):  # as if the receipt had been lost
            if self.call(
                "PUT", f"phone/readings/{reading_id}", body | {"photos": {"view": self.photo}}
            ):
                self.acknowledged[reading_id] = level


class Publisher(Caller):
    pause = 0.5

    def __init__(self, campaign_ids: list[int], *arguments: Any) -> None:
        super().__init__(*arguments)
        self.campaign_ids = campaign_ids

    def act(self) -> None:
        campaign = f"campaigns/{self.random.choice(self.campaign_ids)}"
        verdict = "approve" if self.random.random() < 0.85 else "reject"
        waiting = {"verdict": verdict, "where": {"state": "submitted"}}
        self.call("POST", f"{campaign}/readings/review", waiting)
        self.call("POST", f"{campaign}/payouts")
