"""A client that cannot show the form is told so, and gets no offers."""

from datetime import timedelta

import httpx
import pytest

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Offer, Reading, Worker
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.campaigns.workers.clients import note_client
from tests.forms.store_audit import STORE_AUDIT
from tests.support.bookings import accepted, period, tasks_on
from tests.support.factories import make_worker
from tests.workers_app.survey import FORM, offer_to
from workers_app.client import MemoryStore, Phone, RefusedError

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def on_shift(live_server, campaign, code):
    with httpx.Client() as http:

        def on_shift(**options):
            clock = lambda: campaign.now().timestamp()  # noqa: E731
            phone = Phone(live_server.url, MemoryStore(), clock=clock, http=http, **options)
            phone.join(code)
            check_in(phone, campaign)
            return phone

        yield on_shift


def check_in(phone, campaign):
    point = {"lat_e3": 30_270, "lon_e3": -97_740, "privacy": "standard"}
    until = (campaign.now() + timedelta(hours=2)).isoformat()
    phone.request("PUT", "shift", json={"point": point, "mode": "walk", "until": until})


def test_a_new_format_ends_the_shift_of_an_old_client_only(on_shift, campaign):
    old = on_shift()
    offer = offer_to(Worker.objects.get(), accepted=True)
    new = on_shift(form_format=2)

    publish_form(campaign=campaign, fields=STORE_AUDIT)

    assert [worker.form_format for worker in campaign.workers.on_shift(campaign.now())] == [2]
    for ask in (old.poll, lambda: check_in(old, campaign), lambda: old.request("GET", "forms/2")):
        with pytest.raises(RefusedError, match="cannot show the campaign's form") as refusal:
            ask()
        assert refusal.value.code == "client_too_old"
    assert new.request("GET", "forms/2")["languages"] == ["ar", "zh"]
    taken = {"offer": offer.pk, "form_version": 1, "answers": {"level": 60}}
    path = "readings/00000000-0000-4000-8000-000000000000"
    assert old.request("PUT", path, json=taken)["state"] == "submitted"


def test_a_new_format_cancels_the_bookings_of_an_old_client_only(campaign):
    for days in (2, 3):
        tasks_on(campaign, 2, days)
    old, new = (make_worker(campaign, on_shift=False) for _ in range(2))
    note_client(new, 2)
    for worker, days in ((old, 2), (new, 3)):
        accepted(worker, period(campaign, days))
    assert old.offers.filter(state=OfferState.ACCEPTED).exists()
    kept = set(new.offers.filter(state=OfferState.ACCEPTED))

    publish_form(campaign=campaign, fields=STORE_AUDIT)

    assert set(Offer.objects.filter(state=OfferState.ACCEPTED)) == kept != set()
    assert [worker.bookings.get().state for worker in (old, new)] == ["cancelled", "accepted"]


def test_a_client_says_which_attributes_its_form_saw(on_shift, campaign):
    campaign.shown_attributes = ["kind"]
    campaign.save()
    kind = {"key": "kind", "type": "calculation", "calculation": "site('kind')"}
    publish_form(campaign=campaign, fields=[kind])
    phone = on_shift(form_format=2)
    offer_to(Worker.objects.get(), accepted=True)
    campaign.sites.update(attributes={"kind": "park"})
    (offer,) = phone.poll()
    campaign.sites.update(attributes={"kind": "lake"})

    phone.submit(offer, {})

    assert Reading.objects.get().answers == {"kind": "park"}


def test_translations_alone_turn_no_client_away(on_shift, campaign):
    translated = [field | {"translations": {"de": {"label": "Frage"}}} for field in FORM]
    publish_form(campaign=campaign, fields=translated)
    note = on_shift().request("GET", "forms/2")["fields"][3]
    assert note.items() >= {"label": "Note", "required": False, "min": None, "max": None}.items()
