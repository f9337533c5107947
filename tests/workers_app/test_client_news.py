"""Announcements and verdicts, through the Python client and the REST API."""

from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.workers.announcements import announce, withdraw
from privacy.places import Place
from tests.support.factories import advance, fresh, make_reading, make_task, make_worker
from tests.workers_app import test_client
from tests.workers_app.test_api import API, as_device

network, phone, start = test_client.network, test_client.phone, test_client.start
NEAR = Place("Near", 30_267, -97_743, "standard")


def test_a_poll_brings_announcements_and_takes_them_away(phone, campaign):
    posted = announce(campaign=campaign, text="Shut\n[lang:de]\nZu")
    phone.poll()
    (heard,) = phone.news.announcements()
    assert [heard.words(code) for code in ("de-AT", "fr")] == ["Zu", "Shut"]
    withdraw(campaign=campaign, announcement_id=posted.pk)
    phone.poll()
    assert phone.news.announcements() == []


def test_everyone_gets_the_same_announcements_and_only_their_own_readings(campaign):
    author, other = make_worker(campaign), make_worker(campaign, on_shift=False)
    reading = make_reading(make_task(campaign), author, answers={"level": 60})
    announce(campaign=campaign, text="Shut")
    one, another = as_device(author.token), as_device(other.token)
    assert one.get(f"{API}announcements").content == another.get(f"{API}announcements").content
    assert another.get(f"{API}readings").json() == {"readings": []}
    assert another.get(f"{API}offers/{reading.offer.pk}").status_code == 404

    held = {"If-None-Match": one.get(f"{API}readings")["ETag"]}
    assert one.get(f"{API}readings", headers=held).status_code == 304
    review.reject_readings(campaign=campaign, readings=Reading.objects.all(), note="Wind")
    assert one.get(f"{API}readings", headers=held).json()["readings"][0]["note"] == "Wind"


def test_a_task_is_redone_and_the_history_outlasts_the_purge(phone, start, campaign):
    task = make_task(campaign)

    def do_the_nearest():
        phone.sites.fetch()
        phone.submit(phone.sites.start(phone.sites.nearest(NEAR)[0]), {"level": 60})
        advance(campaign, minutes=10)

    do_the_nearest()
    review.send_back_readings(campaign=campaign, readings=Reading.objects.all(), note="Dark")
    (first,) = phone.news.fetch_readings()
    assert (first.note, first.redo_by) == ("Dark", task.closes_at.timestamp())
    do_the_nearest()

    advance(campaign, days=1 + campaign.retention_days)
    purge(fresh(campaign))
    assert phone.request("GET", "readings") == {"readings": []}
    assert [(one.name, one.state, one.forgotten) for one in start().news.fetch_readings()] == [
        ("Corner", "submitted", True),
        ("Corner", "rejected", True),
    ]


def test_a_reading_begun_offline_says_which_place_its_list_had(phone, network, campaign):
    task = make_task(campaign)
    phone.sites.fetch()
    network.fault = "no signal"
    correct_site(campaign=campaign, site_id=task.site_id, lat=31)
    advance(campaign, minutes=10)
    phone.submit(phone.sites.start(phone.sites.nearest(NEAR)[0]), {"level": 60})
    network.fault = None
    phone.poll()
    assert Reading.objects.values_list("outdated", "reserved").get() == (True, True)
