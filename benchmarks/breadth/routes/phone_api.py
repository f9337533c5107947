"""Requests from phones."""

import base64
from collections.abc import Iterator
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils.http import urlsafe_base64_encode

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.timed_request import TimedRequest, bulk
from benchmarks.breadth.routes.uploads import camera_photo
from benchmarks.breadth.sink import sink_url
from crowdveil.campaigns.models import Booking
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.workers import join_codes
from crowdveil.core.tokens import digest, new_code, new_token
from crowdveil.push.messages import public_key


def by_phones(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, offer, recovery = running.campaign, running.offer, new_code(20)
    code = {"code": join_codes.unused_invitations(campaign)[0].code}
    point = {"lat_e3": 45_000, "lon_e3": 7000, "privacy": "standard"}
    shift = {"point": point, "mode": "bike", "until": campaign.now() + timedelta(hours=2)}
    reading = {"offer": offer.pk, "form_version": 1, "answers": {"level": 61.5}}
    photo = {"photos": {"view": base64.b64encode(camera_photo(running.scale)).decode()}}

    def accept() -> None:
        responding.accept(worker=offer.worker, offer_id=offer.pk)

    def plan() -> None:
        offer.worker.bookings.update(state=Booking.State.OFFERED)
        campaign.offers.filter(pk=offer.pk).update(booking=offer.worker.bookings.get())

    def know_the_code() -> None:
        campaign.workers.filter(pk=offer.worker_id).update(recovery_digest=digest(recovery))

    keys = {"p256dh": public_key(), "auth": urlsafe_base64_encode(bytes(16))}
    subscription = {"endpoint": f"{sink_url()}/phone", "keys": keys}
    secrets = {"token": new_token(), "recovery_code": recovery}
    yield TimedRequest("POST {phone}/invitation", code)
    yield TimedRequest("POST {phone}/join", code | secrets)
    yield TimedRequest("POST {phone}/recover", secrets, before=know_the_code)
    yield TimedRequest("POST {phone}/account/skills", code)
    yield TimedRequest("DELETE {phone}/account")
    yield TimedRequest("PUT /app/keepsake", {"accounts": [secrets], "points": [point]})
    yield TimedRequest("DELETE /app/keepsake")
    yield TimedRequest("PUT {phone}/shift", shift)
    yield TimedRequest("DELETE {phone}/shift")
    yield TimedRequest("PUT {phone}/push", subscription)
    yield TimedRequest("DELETE {phone}/push")
    yield bulk("GET {phone}/sites")
    later = campaign.now() + timedelta(days=2)
    times = [{"starts_at": later, "until": later + timedelta(hours=2)}]
    yield TimedRequest("POST {phone}/bookings", {"point": point, "mode": "bike", "times": times})
    yield TimedRequest(
        "POST {phone}/bookings/{booking_id}/accept", {"stops": [offer.pk]}, before=plan
    )
    yield TimedRequest("POST {phone}/bookings/{booking_id}/plan")
    yield TimedRequest("DELETE {phone}/bookings/{booking_id}", before=plan)
    yield TimedRequest("DELETE {phone}/bookings/{booking_id}/series", before=plan)
    yield TimedRequest(
        "POST {phone}/starts", {"task": offer.task_id, "mode": "walk"}, before=accept
    )
    yield TimedRequest("POST {phone}/offers/{offer_id}/accept")
    yield TimedRequest("POST {phone}/offers/{offer_id}/decline")
    yield TimedRequest(
        "POST {phone}/offers/{offer_id}/impossible", {"note": "Locked"}, before=accept
    )
    yield TimedRequest("PUT {phone}/readings/{new_uuid}", reading, before=accept)
    yield TimedRequest("PUT {phone}/readings/{new_uuid}", reading | photo, "with a photo", accept)
