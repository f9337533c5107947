"""A copy that follows `changed_since` ends up the same as the campaign."""

import io
import random
import threading
import zipfile

import pytest
from django.db import connection, transaction
from django.utils import timezone
from rest_framework.test import APIClient

from crowdveil.campaigns.models import Feed, Photo, Reading
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.workers.enrolment import erase
from crowdveil.results import feed
from tests.dashboard.addresses import campaign_routes
from tests.dashboard.people import Publisher, faults
from tests.dashboard.scenes import add_one_of_everything
from tests.dashboard.tabs import tab
from tests.support.factories import (
    advance,
    jpeg,
    make_campaign,
    make_reading,
    make_task,
    make_worker,
)


class Copy:
    def __init__(self, owner, limit=100):
        self.owner, self.limit, self.since, self.rows = owner, limit, "1970-01-01", {}

    def catch_up(self):
        """Returns the ids that it heard of."""
        heard, query = [], {"changed_since": self.since, "limit": self.limit}
        answer = self.owner.api("get", "readings", query).json()
        while True:
            self.rows |= {row["id"]: row for row in answer["results"]}
            for pk in answer["deleted"]:
                self.rows.pop(pk, None)
            heard += [row["id"] for row in answer["results"]] + answer["deleted"]
            self.since = answer["changed_until"]
            if not answer["next"]:
                return heard
            answer = self.owner.client.get(answer["next"]).json()


def submit(campaign, worker=None, **photos):
    return make_reading(make_task(campaign), worker, answers={"level": 60}, photos=photos)


@pytest.mark.slow
def test_a_copy_misses_nothing(owner, campaign, monkeypatch):
    monkeypatch.setattr(feed, "STAMPS_AT_ONCE", 2)
    rng, copies = random.Random(0), [Copy(owner, 1), Copy(owner, 3)]

    def label(reading):
        reading.labels = {"view": str(rng.random())}
        reading.save(update_fields=["labels"])

    changes = [
        lambda one: owner.api("post", "readings/review", {"verdict": "approve", "ids": [one.pk]}),
        lambda one: owner.api("post", "readings/review", {"verdict": "reject", "ids": [one.pk]}),
        lambda one: [owner.api("delete", f"photos/{photo.pk}.jpg") for photo in one.photos.all()],
        label,
        lambda one: owner.api("delete", f"readings/{one.pk}"),
    ]
    for _ in range(4):
        submit(campaign, view=jpeg())
    for change in changes * 2:
        copies[0].catch_up()
        change(rng.choice(campaign.readings.order_by("pk")))
        if rng.random() < 0.4:
            submit(campaign, view=jpeg())
        (copy := rng.choice(copies)).catch_up()
        assert copy.rows == {
            row["id"]: row for row in owner.api("get", "readings").json()["results"]
        }
        assert copy.catch_up() == []


def test_a_time_serves_too_and_so_does_a_mark_from_after_a_backup(owner, campaign):
    old, copy = submit(campaign), Copy(owner)
    assert copy.catch_up() == [old.pk]
    Feed.objects.update(stamp=0)
    new = submit(campaign)
    assert copy.catch_up() == [new.pk]
    copy.since = timezone.now().isoformat()
    newest = submit(campaign)
    assert copy.catch_up() == [newest.pk]


@pytest.mark.django_db(transaction=True)
def test_a_change_that_commits_late_is_not_missed(owner, campaign):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one writer at a time")
    slow, quick, copy = submit(campaign), submit(campaign), Copy(owner)
    copy.catch_up()
    written, read = threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            Reading.objects.filter(pk=slow.pk).update(labels={"view": "bus"})
            written.set()
            read.wait(20)
        connection.close()

    (writer := threading.Thread(target=write_slowly)).start()
    assert written.wait(20)
    Reading.objects.filter(pk=quick.pk).update(labels={"view": "tram"})
    first = copy.catch_up()
    read.set()
    writer.join()
    assert (first, copy.catch_up()) == ([quick.pk], [slow.pk])


def test_no_block_erasure_or_purge_picks_out_one_authors_readings(owner, campaign):
    leaver, blocked, copy = make_worker(campaign), make_worker(campaign), Copy(owner)
    ids = [submit(campaign, worker).pk for worker in (leaver, blocked, None, leaver, blocked)]
    copy.catch_up()
    erase(worker=leaver)
    assert owner.api("post", f"readings/{ids[1]}/block").status_code == 204
    assert copy.catch_up() == []
    advance(campaign, days=40)
    purge(campaign)
    assert copy.catch_up() == ids  # all alike were credited


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"changed_since": "yesterday"}, "changed_since"),
        ({"changed_since": ""}, "changed_since"),
        ({"changed_since": "2030-01-01", "state": "approved"}, "state"),
    ],
)
def test_a_query_that_would_miss_something_is_refused(owner, query, field):
    assert faults(owner.api("get", "readings", query)) == [field]


@pytest.mark.slow
def test_a_read_only_key_is_a_viewer_of_one_campaign(owner, campaign):
    ids = add_one_of_everything(campaign) | {"campaign_id": campaign.pk}
    other = make_campaign(owner=owner.user)
    made = owner.api("post", "keys", {"name": "GIS"}).json()
    reader = APIClient(headers={"Authorization": f"Bearer {made['secret']}"})
    viewer = Publisher(campaign, "viewer").client
    for route in (route for route in campaign_routes() if route.is_api):
        address = route.address(**ids)
        assert reader.get(address).status_code == viewer.get(address).status_code, route.name
        assert reader.get(route.address(**ids | {"campaign_id": other.pk})).status_code == 404
        for write in (reader.post, reader.put, reader.patch, reader.delete):
            assert write(address).status_code == 403, route.name
    assert reader.post("/api/v1/campaigns", {"name": "New"}).status_code == 403
    assert [one["id"] for one in reader.get("/api/v1/campaigns").json()["results"]] == [campaign.pk]
    colleague = Publisher(campaign, "owner")
    assert made["secret"] not in colleague.api("get", "keys").text
    assert colleague.api("delete", f"keys/{owner.key.pk}").status_code == 404
    assert colleague.api("delete", f"keys/{made['id']}").status_code == 204
    assert reader.get("/api/v1/campaigns").status_code == 401


def test_the_dashboard_makes_and_revokes_a_key(owner):
    assert "Copy the key now" in tab(owner, "keys").press("Make the key", name="GIS").text
    assert [key["name"] for key in owner.api("get", "keys").json()["results"]] == ["GIS"]
    tab(owner, "keys").press("Revoke")
    assert owner.api("get", "keys").json()["results"] == []


@pytest.mark.slow
def test_photos_stream_as_a_zip_that_names_any_that_storage_has_lost(owner, campaign):
    readings = [submit(campaign, view=jpeg()) for _ in range(3)]
    kept, odd, lost = photos = list(Photo.objects.order_by("pk"))
    Photo.objects.filter(pk=odd.pk).update(field="../a:b/1")
    lost.file.storage.delete(lost.file.name)
    names = [f"{one.reading_id}-view-{one.pk}.jpg" for one in photos]
    for response in (owner.api("get", "photos.zip"), owner.see("photos")):
        pieces = list(response.streaming_content)
        archive = zipfile.ZipFile(io.BytesIO(b"".join(pieces)))
        assert archive.namelist() == [names[0], names[1].replace("view", "___a_b_1"), "missing.txt"]
        assert archive.testzip() is None
        assert archive.read("missing.txt").decode() == f"{names[2]}\n"
        assert pieces[0].endswith(archive.read(names[0]))
    assert archive.read(names[0]) == kept.file.read()
    some = owner.api("get", "photos.zip", {"task": readings[0].task_id}).getvalue()
    assert zipfile.ZipFile(io.BytesIO(some)).namelist() == names[:1]


@pytest.mark.parametrize("moment", ["1970-01-01T02:00+02:00", "1970-01-01 02:00:00.0+0200"])
def test_an_offsets_plus_sign_need_not_be_escaped(owner, moment):
    answer = owner.api("get", f"readings?changed_since={moment}").json()
    assert answer["changed_until"] == "1970-01-01T00:00:00.000000Z"
