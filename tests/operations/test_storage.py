"""A campaign's limit of storage, and a disk that is full."""

import json
import subprocess
import sys
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from crowdveil.campaigns.models import Photo, Reading, ReadingBytes
from crowdveil.campaigns.quota import MEGABYTE, usage_of
from tests.campaigns.test_submissions import stored_photos
from tests.dashboard.people import Publisher
from tests.operations.installations import empty_installation
from tests.support.factories import jpeg
from tests.support.racing import at_once
from tests.support.sending import accepted_offer, photo_campaign, send
from tests.support.servers import environment


@pytest.fixture
def campaign(db, settings):
    settings.CAMPAIGN_STORAGE_MB = 1
    return photo_campaign()


def fill(campaign, share):
    ReadingBytes.objects.filter(campaign=campaign).update(total=int(share * MEGABYTE))


def upload(owner, size):
    file = SimpleUploadedFile("sites.csv", b"lat,lon\n1,2\n".ljust(size, b"\n"))
    return owner.api("post", "imports", {"file": file}, format="multipart")


def test_a_photo_waits_on_the_phone_until_the_limit_is_raised(campaign, settings):
    first, second = accepted_offer(campaign), accepted_offer(campaign)
    first_id, second_id = uuid.uuid4(), uuid.uuid4()
    fill(campaign, 0.9999)
    assert send(first, jpeg(), reading_id=first_id).status_code == 201

    refusal = send(second, jpeg(), reading_id=second_id)

    assert (refusal.status_code, refusal.json()["code"]) == (507, "storage_full")
    assert Reading.objects.count() == 1
    assert send(first, jpeg(), reading_id=first_id).status_code == 200
    assert send(accepted_offer(photo_campaign()), jpeg()).status_code == 201
    settings.CAMPAIGN_STORAGE_MB = 2
    assert send(second, jpeg(), reading_id=second_id).status_code == 201


def test_only_long_answers_count_and_short_ones_never_ask(campaign):
    assert send(accepted_offer(campaign), note="x" * 5000).status_code == 201
    assert usage_of(campaign).used == len(json.dumps({"note": "x" * 5000}))
    fill(campaign, 1)
    offer = accepted_offer(campaign)
    assert send(offer, note="x" * 5000).status_code == 507
    with CaptureQueriesContext(connection) as queries:
        assert send(offer, note="quiet").status_code == 201
    assert "readingbytes" not in str(queries.captured_queries)


def test_photos_sent_at_once_are_each_counted_once(transactional_db):
    campaign = photo_campaign()
    readings = [(accepted_offer(campaign), uuid.uuid4()) for _ in range(3)] * 2
    at_once(*[lambda it=it: send(it[0], jpeg(), jpeg(), reading_id=it[1]) for it in readings])
    sizes = [photo.file.size for photo in Photo.objects.all()]
    assert (len(sizes), usage_of(campaign).used) == (6, sum(sizes))


def test_uploads_count_for_as_long_as_they_are_kept(campaign):
    owner = Publisher(campaign, "owner")
    first = upload(owner, 600_000).json()["id"]
    assert upload(owner, 600_000).status_code == 507
    owner.api("delete", f"imports/{first}")
    assert upload(owner, 600_000).status_code == 201


@pytest.mark.parametrize(
    ("share", "told"), [(0.5, []), (0.85, ["is nearly full"]), (1, ["is full"])]
)
def test_the_overview_warns_before_the_storage_is_full(campaign, share, told):
    fill(campaign, share)
    page = Publisher(campaign, "viewer").see("overview").text
    assert [text for text in ("is nearly full", "is full") if f"storage {text}" in page] == told


def test_a_database_that_fails_before_the_commit_leaves_no_photo(campaign):
    offer, before = accepted_offer(campaign), stored_photos(campaign)

    def fail(execute, sql, *query):
        if sql.startswith("INSERT"):
            raise OperationalError("database is locked")
        return execute(sql, *query)

    with connection.execute_wrapper(fail):
        assert send(offer, jpeg()).status_code == 503
    assert stored_photos(campaign) == before


@pytest.mark.slow
def test_a_full_disk_is_named_and_leaves_nothing_behind(transactional_db, tmp_path):
    """The data folder is a small file system that only the child process sees."""
    mount = 'mount -t tmpfs -o size=48m data "$0" && exec "$@"'
    confined = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if sys.platform != "linux" or subprocess.run([*confined, "true"]).returncode:
        pytest.skip("this user cannot mount a file system of their own")
    with empty_installation(tmp_path) as installation:
        run = subprocess.run(
            [*confined, sys.executable, "-m", "tests.operations.full_disk"],
            env=environment("", **installation),
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == {
        "ready before": 200,
        "second of two photos": 507,
        "photo": 507,
        "upload": 507,
        "no photo": 507 if connection.vendor == "sqlite" else 201,
        "message": "refused",
        "ready when full": 503,
        "files left": [],
        "ready with room": 200,
        "photo with room": 201,
    }
