import json
import logging
import sqlite3
import time
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest
from django.test import Client

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Campaign, CheckIn, Reading, Worker
from crowdveil.campaigns.sweep import sweep
from crowdveil.core.rates import counters, limits
from tests.support.factories import advance, last_to_check_in, make_campaign, make_worker, set_clock
from tests.support.stand_ins import stand_in
from tests.workers_app.survey import (
    CANARY,
    CANARY_DIGITS,
    GEOTAGGED_PHOTO,
    assert_clean_and_upright,
    everything_stored,
    offer_to,
)
from workers_app.client import FileStore, MemoryStore, Phone, RefusedError, UnreachableError


class Network(httpx.BaseTransport):
    """Carries requests to Django, records them, and fails as a phone's link does."""

    def __init__(self):
        self.sent, self.fault = [], None

    def handle_request(self, request):
        self.sent.append(request)
        if self.fault == "no signal":
            raise httpx.ConnectError(self.fault)
        if self.fault == "login page":
            return httpx.Response(200, html="Welcome to our Wi-Fi")
        answer = Client().generic(
            request.method,
            request.url.path,
            request.read(),
            "application/json",
            headers=request.headers,
        )
        if self.fault == "answer lost":
            raise httpx.ReadTimeout(self.fault)
        return httpx.Response(
            answer.status_code, headers=dict(answer.headers), content=answer.content
        )

    def bodies(self, path):
        return [json.loads(sent.content) for sent in self.sent if path in sent.url.path]


@pytest.fixture
def network():
    return Network()


@pytest.fixture
def start(campaign, network, tmp_path):
    """Starts the app again, on the same storage unless another is given."""

    def start(store=None, **options):
        store = store or FileStore(tmp_path / "phone.db")
        http = httpx.Client(transport=network)
        return Phone("http://localhost", store, clock=lambda: now(campaign), http=http, **options)

    return start


@pytest.fixture
def phone(start, code, campaign):
    phone = start()
    phone.join(code)
    phone.places.draw("Home", *CANARY)
    check_in(phone, campaign)
    return phone


def now(campaign):
    return campaign.now().timestamp()


def check_in(phone, campaign, place="Home"):
    phone.check_in(place, until=now(campaign) + 7200)


def accepted_offer(phone, **options):
    offer_to(last_to_check_in(), **options)
    return phone.accept(phone.poll()[-1])


def test_a_day_over_real_http(live_server, campaign, code):
    with Phone(live_server.url, MemoryStore(), clock=lambda: now(campaign)) as phone:
        assert phone.invitation(f"https://example.org/app/#join={code}")["name"] == campaign.name
        phone.join(code)
        home = phone.places.draw("Home", *CANARY)
        check_in(phone, campaign)
        receipt = phone.submit(accepted_offer(phone), {"level": 61.5})
        assert phone.profile()["earnings"]["pending"] == "5.00"
    assert CheckIn.objects.values_list("lat_e3", "lon_e3").get() == (home.lat_e3, home.lon_e3)
    assert Reading.objects.get(uuid=receipt["id"]).answers == {"level": 61.5}


def test_a_site_code_waits_with_its_reading_for_signal(phone, network, campaign):
    offer_to(last_to_check_in())
    Campaign.objects.update(ask_site_codes=True)
    campaign.sites.update(code="7KQ2-M9XD")
    offer = phone.accept(phone.poll()[-1])
    assert offer.asks_code
    assert offer.is_far_from(*CANARY)
    assert not offer.is_far_from(*CANARY, accuracy_m=1500)

    network.fault = "no signal"
    phone.submit(offer, {"level": 60}, site_code="7kq2 m9xd")
    network.fault = None
    phone.poll()
    assert Reading.objects.get().flags is None


def test_the_true_position_is_in_no_request_log_row_or_photo(
    request, network, campaign, caplog, tmp_path
):
    caplog.set_level(logging.DEBUG)
    phone = request.getfixturevalue("phone")
    phone.submit(accepted_offer(phone), {"level": 60}, {"view": GEOTAGGED_PHOTO})
    assert Reading.objects.get().photos.count() == 1

    assert_clean_and_upright(network.bodies("readings")[0]["photos"]["view"])
    requests = repr([(sent.url, sent.headers.raw, sent.content) for sent in network.sent]).encode()
    on_the_phone = (tmp_path / "phone.db").read_bytes()
    for trace in (requests, caplog.text.encode(), everything_stored(), on_the_phone):
        assert not CANARY_DIGITS.search(trace)


def test_the_same_taps_elsewhere_send_the_same_bytes(phone, network, campaign):
    def requests_at(position):
        network.sent.clear()
        phone.places.near(*position)
        phone.places.draw("Home", *position)
        check_in(phone, campaign)
        phone.poll()
        phone.end_shift()
        return [(sent.method, sent.url, sent.headers.raw, sent.content) for sent in network.sent]

    assert requests_at(CANARY) == requests_at((-33.9, 151.2))


def test_retries_restarts_and_a_crash_before_sending_give_one_point(start, code, network, campaign):
    start().join(code)
    start().places.draw("Home", *CANARY)  # and then it crashes
    for network.fault in ("no signal", "answer lost", "login page"):
        phone = start()
        phone.places.draw("Home", *CANARY)
        with pytest.raises(UnreachableError):
            check_in(phone, campaign)
    network.fault = None
    check_in(start(), campaign)

    points = [body["point"] for body in network.bodies("shift")]
    assert points == points[:1] * 4
    assert CheckIn.objects.count() == 1


@pytest.mark.parametrize("broken", ["secrets.token_bytes", "workers_app.client.stores.json.dumps"])
def test_nothing_is_sent_if_entropy_or_storage_fails(phone, network, campaign, monkeypatch, broken):
    def fail(*arguments):
        raise sqlite3.OperationalError("out of order")

    network.sent.clear()
    with monkeypatch.context() as patch:
        patch.setattr(broken, fail)
        with pytest.raises(sqlite3.OperationalError):
            phone.places.draw("Work", *CANARY)
    with pytest.raises(ValueError, match="no saved place"):
        check_in(phone, campaign, "Work")
    assert network.sent == []


def test_a_join_whose_answer_was_lost_reaches_the_same_account(start, campaign, network):
    code = campaign.join_codes.create(single_use=True).code
    network.fault = "answer lost"
    with pytest.raises(UnreachableError):
        start().join(code)
    network.fault = None
    start().join(code)
    assert Worker.objects.count() == 1


@pytest.mark.parametrize("fault", ["no signal", "answer lost", "login page"])
def test_a_reading_outlasts_a_bad_link_and_a_restart_and_is_stored_once(
    phone, start, network, fault
):
    offer = accepted_offer(phone)
    network.fault = fault
    assert phone.submit(offer, {"level": 60}) is None
    assert phone.submit(offer, {"level": 60}) is None
    network.fault = None

    assert start().poll() == []
    assert Reading.objects.get().answers == {"level": 60}
    assert phone.outbox.entries() == []


def test_a_queued_reading_is_kept_after_its_offer_expired_and_the_form_changed(
    phone, network, campaign
):
    offer = accepted_offer(phone)
    network.fault = "no signal"
    phone.submit(offer, {"level": 60})
    publish_form(campaign=campaign, fields=[{"label": "Lux", "type": "number", "required": True}])
    advance(campaign, hours=3)
    sweep(campaign)
    network.fault = None

    (receipt,) = phone.outbox.flush()
    assert (receipt["state"], receipt["late"]) == ("submitted", True)
    assert Reading.objects.get().taken_at == campaign.now() - timedelta(hours=3)


def test_a_reading_is_not_sent_before_the_appointed_time(phone, network, campaign):
    opens = campaign.now() + timedelta(minutes=20)
    offer = accepted_offer(phone, minutes=20, opens_at=opens)
    assert phone.submit(offer, {"level": 60}) is None
    phone.poll()
    assert network.bodies("readings") == []
    with pytest.raises(ValueError, match="would go unpaid"):
        phone.end_shift()

    advance(campaign, minutes=20)
    phone.poll()
    assert Reading.objects.get().taken_at == opens


def test_a_refused_reading_stays_until_it_is_corrected(phone):
    offer = accepted_offer(phone)
    with pytest.raises(RefusedError) as refusal:
        phone.submit(offer, {"level": 900})
    assert list(refusal.value.errors) == ["answers.level"]
    assert "140" in phone.outbox.entries()[0].refusal

    assert phone.submit(offer, {"level": 90})["state"] == "submitted"
    assert phone.outbox.entries() == []


@pytest.mark.parametrize(
    ("answers", "photos"), [({"level": float("nan")}, {}), ({}, {"view": b"?"})]
)
def test_what_cannot_be_sent_is_not_queued(phone, answers, photos):
    with pytest.raises(ValueError, match=r"JSON|not a picture"):
        phone.submit(accepted_offer(phone), answers, photos)
    assert phone.outbox.entries() == []


def test_a_worker_carries_on_from_a_task_that_could_not_be_done(phone, campaign):
    phone.report_impossible(accepted_offer(phone), "Locked gate")
    assert phone.profile()["has_last_site"]
    check_in(phone, campaign, place=None)
    assert CheckIn.objects.latest("pk").site.impossible_note == "Locked gate"


def test_recovery_brings_the_noisy_points_and_signs_the_old_phone_out(phone, start):
    new_phone = start(MemoryStore())
    new_phone.recover(phone.recovery_code.lower().replace("-", " "))
    (home,), (restored,) = phone.places.saved(), new_phone.places.saved()
    assert (restored.lat_e3, restored.lon_e3) == (home.lat_e3, home.lon_e3)
    assert new_phone.poll() == []
    with pytest.raises(RefusedError, match="moved"):
        phone.poll()


def test_recovery_displaces_neither_an_account_nor_its_unsent_readings(phone, start, campaign):
    own_code, offer = phone.recovery_code, offer_to(Worker.objects.get(), accepted=True)
    other = make_worker(campaign)
    with pytest.raises(RefusedError, match="another account"):
        phone.recover(other.recovery_code)
    (held,) = phone.poll()
    start(MemoryStore()).recover(own_code)
    assert phone.submit(held, {"level": 60}) is None

    with pytest.raises(ValueError, match="unsent readings"):
        phone.recover(other.recovery_code)
    phone.recover(own_code)
    phone.poll()

    assert Reading.objects.get().offer == offer


def test_a_phone_whose_account_has_moved_can_forget_it(phone, start):
    start(MemoryStore()).recover(phone.recovery_code)
    phone.forget()
    assert (phone.places.saved(), Worker.objects.count()) == ([], 1)
    with pytest.raises(ValueError, match="not joined"):
        phone.poll()


def test_campaigns_share_places_until_the_last_is_left(phone, start):
    other = set_clock(make_campaign())
    second = start(account="other")
    second.join(other.join_codes.create().code)
    phone.leave()
    check_in(second, other)
    second.leave()
    assert not Worker.objects.exists()
    assert (second.places.saved(), second.places.draws_left()) == ([], 3)


def test_own_data_has_the_skills_of_a_later_invitation_and_the_photos(phone, campaign):
    phone.add_skills(campaign.join_codes.create(single_use=True, skills=["meter"]).code)
    phone.submit(accepted_offer(phone), {"level": 60}, {"view": GEOTAGGED_PHOTO})
    data = phone.own_data()
    assert data["skills"] == ["meter"]
    assert_clean_and_upright(data["readings"][0]["photos"]["view"])


def test_own_data_waits_out_the_rate_limit(phone, campaign, monkeypatch):
    phone.submit(accepted_offer(phone), {"level": 60}, {"view": GEOTAGGED_PHOTO})
    Campaign.objects.update(clock=None)  # a simulated campaign has no limit
    limits.COUNTERS.reset()
    pauses = []
    monkeypatch.setattr("workers_app.client.phone.time", SimpleNamespace(sleep=pauses.append))
    for module in (limits, counters):
        monkeypatch.setattr(module, "time", lambda: sum(pauses))
    for _ in range(limits.DEVICE_REQUESTS.count - 1):
        limits.DEVICE_REQUESTS.spend(phone._account["token"])

    assert_clean_and_upright(phone.own_data()["readings"][0]["photos"]["view"])
    assert sum(pauses) == limits.DEVICE_REQUESTS.seconds


def test_a_connection_is_left_well_before_the_server_would_close_it():
    def keep_open(call):
        callers.append(call.client_address)
        call.reply(b"{}", Content_Type="application/json", Connection="keep-alive")

    callers = []
    with stand_in(keep_open) as server, Phone(server.url, MemoryStore()) as phone:
        phone.invitation("ABCD-EFGH")
        time.sleep(1.2)
        phone.invitation("ABCD-EFGH")
    assert callers[0] != callers[1]
