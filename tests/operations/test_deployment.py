"""The settings for real use, and the compose file's processes on PostgreSQL and Redis."""

import json
import os
import subprocess
from datetime import timedelta

import httpx
import pytest
from django.db import connection
from django.utils import timezone

from benchmarks.cluster import cluster
from benchmarks.services import wait_for
from crowdveil.campaigns.models import Lease, Photo
from tests.dashboard.scenes import add_one_of_everything
from tests.operations.installations import this_installation
from tests.support.books import assert_books_balance
from tests.support.factories import make_campaign, make_task, make_worker
from tests.support.servers import MANAGE, environment

CHECK = """
from django.core.files.storage import default_storage
from django.core.management import call_command
call_command("check", deploy=True, fail_level="WARNING")
print(default_storage.__class__.__name__, default_storage.base_location)
"""


@pytest.mark.slow
def test_with_an_https_address_the_deployment_checks_pass(tmp_path):
    settings = environment(
        tmp_path,
        PUBLIC_URL="https://survey.example.org",
        STORAGE_BACKEND="django.core.files.storage.InMemoryStorage",
        STORAGE_OPTIONS=json.dumps({"location": "/shared"}),
    )
    command = [*MANAGE, "shell", "--command", CHECK]
    done = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "InMemoryStorage /shared" in done.stdout


def test_photos_go_through_the_storage_setting(owner, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    photo_id = add_one_of_everything(owner.campaign)["photo_id"]
    assert owner.see("photo", photo_id).getvalue() == Photo.objects.get(pk=photo_id).file.read()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(
    connection.vendor != "postgresql" or not os.environ.get("REDIS_URL"),
    reason="needs PostgreSQL and Redis: .ci/run starts them",
)
def test_two_workers_and_two_schedules_make_each_offer_once(transactional_db, tmp_path):
    campaigns = [make_campaign(round_seconds=1, budget=30) for _ in range(4)]
    for campaign in campaigns:
        for _ in range(8):
            make_task(campaign, closes_at=timezone.now() + timedelta(minutes=20), duration_s=3600)
            make_worker(campaign)
    settings = this_installation() | {"WEB_CONCURRENCY": "2", "METRICS_TOKEN": "t"}

    with cluster(tmp_path, settings, web=1, rounds=2, schedule=2, long=1, edge=1) as running:
        wait_for(lambda: all(c.rounds.count() >= 3 for c in campaigns), "rounds", seconds=600)
        with httpx.Client(base_url=running.url, trust_env=False, timeout=60) as http:
            for _ in range(20):
                http.get("/app/", headers={"Connection": "close"})
            metrics = http.get("/metrics", headers={"Authorization": "Bearer t"}).text
        services = [service for copies in running.services.values() for service in copies]
        assert [service.process.poll() for service in services] == [None] * 7
        log = running.log.read_text()

    assert "Traceback" not in log
    assert 'crowdveil_request_seconds_count{route="app/",status="200"} 20.0' in metrics
    assert not Lease.objects.exclude(error="").exists()
    for campaign in campaigns:
        assert_books_balance(campaign)
        assert 0 < campaign.offers.values("task").distinct().count() == campaign.offers.count() <= 6
        rounds = list(campaign.rounds.order_by("at"))
        assert sum(record.stale for record in rounds) == 0  # as two rounds at once would leave
