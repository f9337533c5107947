"""Rows for tests. Every argument is optional, and any field can be given by name."""

import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
from django.contrib.auth.models import User
from PIL import Image

from crowdveil.campaigns.models import Campaign, CheckIn, Membership, Reading, Site, Task
from crowdveil.core.tokens import new_code, new_token

LAT, LON = 30.267, -97.743
NOON = datetime(2030, 6, 3, 12, tzinfo=UTC)
PASSWORD = "a long test password"
LEVEL = {"key": "level", "label": "Level", "type": "number", "unit": "dB", "min": 0, "max": 140}


def make_user(username=None, **fields):
    username = username or f"{uuid.uuid4().hex[:8]}@example.org"
    return User.objects.create_user(username, password=PASSWORD, **{"email": username} | fields)


def make_campaign(owner=None, form=None, **fields):
    """Live, paid and on real time. A `form` (a list of fields) replaces that of version 1."""
    fields = {"name": "Noise survey", "state": "live", "policy": "planner"} | fields
    campaign = Campaign.objects.create(**fields)
    if owner:
        Membership.objects.create(campaign=campaign, user=owner, role="owner")
    if form is not None:
        campaign.forms.update(fields=form)
    return campaign


def set_clock(campaign, when=NOON):
    """Stops the campaign's clock at `when`."""
    campaign.clock = when
    campaign.save(update_fields=["clock"])
    return campaign


def advance(campaign, **duration):
    set_clock(campaign, campaign.now() + timedelta(**duration))


def make_site(campaign, **fields):
    fields = {"key": uuid.uuid4().hex[:8], "name": "Corner", "lat": LAT, "lon": LON} | fields
    return Site.objects.create(campaign=campaign, **fields)


def make_task(campaign, site=None, lat=LAT, lon=LON, **fields):
    """Open from an hour ago for five hours more, and pays 5.00."""
    now = campaign.now()
    defaults = {
        "key": uuid.uuid4().hex[:8],
        "published_at": now - timedelta(hours=1),
        "opens_at": now - timedelta(hours=1),
        "closes_at": now + timedelta(hours=5),
        "reward": Decimal(5),
    }
    site = site or make_site(campaign, lat=lat, lon=lon)
    return Task.objects.create(campaign=campaign, site=site, **defaults | fields)


def make_worker(campaign, on_shift=True, lat=LAT, lon=LON, skills=(), **shift):
    """Has `.token` and `.recovery_code`. On shift, it cycles from (lat, lon) for eight hours."""
    from crowdveil.campaigns.workers import enrolment, shifts

    token, recovery_code = new_token(), new_code(20)
    invitation = campaign.join_codes.create(single_use=True, skills=list(skills))
    worker = enrolment.join(code=invitation.code, token=token, recovery_code=recovery_code)
    invitation.delete()
    worker.campaign, worker.token, worker.recovery_code = campaign, token, recovery_code
    if on_shift:
        until = campaign.now() + timedelta(hours=8)
        shift = {"privacy": "standard", "mode": "bike", "until": until} | shift
        shifts.check_in(worker=worker, lat_e3=round(lat * 1e3), lon_e3=round(lon * 1e3), **shift)
    return worker


def last_to_check_in():
    """Workers' ids are random, so they do not say who came last."""
    return CheckIn.objects.latest("pk").worker


def make_offer(task, worker=None, accepted=False, starts_in=timedelta(0), appointed=False):
    """An offer as a round would commit it, holding a slot and reserving its reward."""
    from crowdveil.campaigns.offers import offering, responding

    campaign = task.campaign
    worker = worker or make_worker(campaign)
    start = campaign.now() + starts_in
    stop = offering.PlannedStop(
        worker.pk, worker.check_in_id, task.pk, task.reward, start, start, appointed
    )
    (offer,) = offering.make_offers(campaign=campaign, stops=[stop])
    return responding.accept(worker=worker, offer_id=offer.pk) if accepted else offer


def make_reading(task, worker=None, answers=None, photos=None, **claims):
    """A reading that went the whole way: offered, accepted and submitted."""
    from crowdveil.campaigns.readings.submissions import submit_reading

    worker = worker or make_worker(task.campaign)
    reading, _ = submit_reading(
        worker=worker,
        offer_id=make_offer(task, worker, accepted=True).pk,
        reading_id=uuid.uuid4(),
        form_version=task.campaign.current_form().version,
        answers=answers or {},
        photos=photos or {},
        **claims,
    )
    return reading


def bare_reading(task, **fields):
    """Unsaved, with no offer and no effect on slots or money: for `bulk_create`."""
    now = task.campaign.now()
    defaults = {"taken_at": now, "received_at": now, "state": "approved"}
    if "form" not in fields:
        defaults["form"] = task.campaign.current_form()
    return Reading(campaign=task.campaign, task=task, **defaults | fields)


def jpeg(size=(64, 48), colour="teal", **options):
    out = BytesIO()
    Image.new("RGB", size, colour).save(out, "JPEG", **options)
    return out.getvalue()


def scene(seed=0, size=(320, 240)):
    """A picture with some detail, unlike that of any other seed."""
    patches = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    out = BytesIO()
    Image.fromarray(patches).resize(size).save(out, "JPEG")
    return out.getvalue()


def fresh(row):
    return type(row).objects.get(pk=row.pk)
