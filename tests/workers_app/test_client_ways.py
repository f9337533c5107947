"""Booking and starting at a site, through the Python client and the REST API."""

from datetime import timedelta

import pytest
from icalendar import Calendar

from crowdveil.campaigns.models import Campaign, Offer, Reading, Site
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.sweep import sweep
from crowdveil.dispatch.rounds import run_round
from privacy.places import Place
from tests.support.bookings import tasks_on
from tests.support.factories import advance, fresh, make_task, set_clock
from tests.workers_app import test_client
from tests.workers_app.survey import CANARY, CANARY_DIGITS, everything_stored
from workers_app.client import MemoryStore, RefusedError

network, phone, start = test_client.network, test_client.phone, test_client.start


def book(phone, campaign):
    begins = campaign.now().timestamp() + 2 * 86400
    phone.places.adopt(Place("Near", 30_267, -97_743, "standard"))
    (asked,) = phone.bookings.book("Near", [(begins, begins + 7200)])
    assert asked.state == "planning"
    run_round(campaign.pk)
    return phone.bookings.fetch()[0]


def test_a_booked_outing_is_done_offline_after_a_restart(phone, start, network, campaign):
    tasks_on(campaign, 4)
    offered = book(phone, campaign)
    accepted = phone.bookings.accept(offered, drop=offered.stops[1:2])
    assert (offered.pay, accepted.pay, accepted.state) == (20, 15, "accepted")

    network.fault, phone = "no signal", start()
    for stop in phone.bookings.stored()[0].stops:
        advance(campaign, seconds=stop.starts_at - campaign.now().timestamp())
        assert phone.submit(stop, {"level": 60}) is None
    advance(campaign, hours=9)
    sweep(campaign)
    network.fault = None
    assert phone.bookings.fetch()[0].state == "finished"
    assert phone.profile()["earnings"]["pending"] == "15.00"


def test_readings_are_kept_even_if_their_offers_were_purged_first(phone, network, campaign):
    tasks_on(campaign, 2)
    stops = phone.bookings.accept(book(phone, campaign)).stops
    network.fault = "no signal"
    for stop in stops:
        advance(campaign, seconds=stop.starts_at - campaign.now().timestamp())
        phone.submit(stop, {"level": 60})
    for days in (1, 1 + campaign.retention_days):
        advance(campaign, days=days)
        purge(fresh(campaign))
    assert not Offer.objects.exists()
    network.fault = None
    phone.outbox.flush()
    assert set(Reading.objects.values_list("task", "state")) == {(s.task, "surplus") for s in stops}


def test_the_calendar_file_keeps_text_as_text_and_names_no_place(phone, campaign):
    name = "Lärm; Wien, 1\r\nEND:VEVENT\r\nBEGIN:VEVENT\rSUMMARY:" + "é" * 80
    Campaign.objects.update(name=name)
    tasks_on(campaign, 2)
    booking = phone.bookings.accept(book(phone, campaign))
    content = phone.bookings.calendar(booking)
    (event,) = Calendar.from_ical(content).walk("VEVENT")
    assert str(event["summary"]).splitlines() == name.splitlines()
    assert b"\r" not in content.replace(b"\r\n", b"")
    assert max(map(len, content.split(b"\r\n"))) <= 75
    (alarm,) = event.walk("VALARM")
    assert (event.start + alarm["trigger"].dt).timestamp() == pytest.approx(
        booking.remind_at, abs=1
    )
    assert event.end.timestamp() == pytest.approx(booking.ends_at, abs=1)
    assert not {"LOCATION", "GEO"} & event.keys()
    assert b"Corner" not in content

    phone.bookings.cancel(booking)
    advance(campaign, minutes=1)
    (later,) = Calendar.from_ical(phone.bookings.calendar(booking)).walk("VEVENT")
    assert (later["uid"], later["status"]) == (event["uid"], "CANCELLED")
    assert later["sequence"] > event["sequence"]


def test_sites_by_the_noisy_point_come_first_in_a_secret_order(phone, campaign):
    ids = [make_task(campaign, lat=30.267 + step / 1400).pk for step in range(8)]
    phone.sites.fetch()
    place = Place("Near", 30_267, -97_743, "standard")
    orders = [[task.id for task in phone.sites.nearest(place)] for _ in range(200)]
    assert {order[0] for order in orders} == set(ids[:6])
    assert all(order[6:] == ids[6:] for order in orders)
    Site.objects.filter(tasks__in=ids[2:]).update(lat=31)
    advance(campaign, minutes=2)
    phone.sites.fetch()
    assert {phone.sites.nearest(place)[0].id for _ in range(50)} == set(ids[:2])


def test_a_site_is_started_online_or_offline_with_no_point(phone, start, network, campaign, code):
    tasks = [make_task(campaign, lat=30.267 + step / 1000) for step in range(3)]
    rival = start(MemoryStore())
    rival.join(code)
    network.sent.clear()
    for each in (phone, rival):
        each.sites.fetch()
    vantage = phone.places.vantage(*CANARY)
    first, second, third = phone.sites.nearest(vantage)
    assert phone.submit(phone.sites.start(first), {"level": 60})["state"] == "submitted"
    with pytest.raises(RefusedError, match="Someone else") as refusal:
        rival.sites.start(first)
    assert refusal.value.code == "slot_taken"

    for task, fault in [(second, "no signal"), (third, "answer lost")]:
        set_clock(campaign, campaign.now() + timedelta(minutes=6))
        network.fault = fault
        assert phone.submit(phone.sites.start(task), {"level": 61}) is None
    assert phone.sites.nearest(vantage) == []
    network.fault = None
    phone.poll()
    assert Reading.objects.filter(state="submitted", task__in=tasks).count() == 3
    sent = b"".join(str(each.url).encode() + each.content for each in network.sent)
    assert b"lat" not in sent
    assert not CANARY_DIGITS.search(sent + everything_stored())
