"""Owners delete photos, readings and campaigns. Files go, and earned money stays owed."""

import uuid

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from rest_framework.test import APIClient

from crowdveil.accounts.keys import key_for
from crowdveil.accounts.models import ApiKey
from crowdveil.campaigns import retention
from crowdveil.campaigns.erasure import campaigns, files
from crowdveil.campaigns.models import Campaign, DiscardedFile, Photo
from crowdveil.campaigns.money.ledger import owed
from crowdveil.campaigns.money.payouts import payable
from crowdveil.campaigns.quota import usage_of
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.workers import blocking
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.core.problems import Code
from crowdveil.edge.models import Node
from tests.dashboard.addresses import campaign_routes
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import FORM, add_one_of_everything
from tests.dashboard.tabs import tab
from tests.support.books import assert_books_balance
from tests.support.factories import (
    advance,
    fresh,
    jpeg,
    make_campaign,
    make_offer,
    make_reading,
    make_task,
    make_worker,
)
from tests.support.refusals import refused

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("eager_jobs")]


def with_photo(campaign, worker=None):
    reading = make_reading(make_task(campaign), worker, {"level": 60}, {"view": jpeg()})
    return reading, reading.photos.get()


def approve_all(owner):
    owner.api("post", "readings/review", {"verdict": "approve", "where": {}})


@pytest.mark.parametrize("door", ["page", "api"])
def test_a_deleted_photo_leaves_the_storage_and_its_reading_stays(owner, campaign, door):
    reading, photo = with_photo(campaign)
    campaign.readings.update(labels={"view": "face"})
    if door == "page":
        assert "The photo is deleted" in owner.press("delete-photo", photo.pk).text
    else:
        assert owner.api("delete", f"photos/{photo.pk}.jpg").status_code == 204
    assert not default_storage.exists(photo.file.name)
    left = owner.api("get", f"readings/{reading.pk}").json()
    assert (left["photos"], left["labels"], left["answers"]["level"]) == ({}, {}, 60)
    assert usage_of(campaign).used == 0


@pytest.mark.parametrize(
    ("verdict", "earned"), [("approve", 5), ("reject", 0), (None, 5), ("block", 5)]
)
def test_a_deleted_reading_is_gone_and_its_reward_is_owed(owner, campaign, verdict, earned):
    reading, photo = with_photo(campaign, worker := make_worker(campaign))
    if verdict == "block":  # the totals must not show which readings are a blocked author's
        blocking.block_author(reading=reading)
    elif verdict:
        owner.api("post", "readings/review", {"verdict": verdict, "ids": [reading.pk]})
    answers = [owner.api("delete", f"readings/{reading.pk}").status_code for _ in range(2)]

    assert answers == [204, 404]
    assert not default_storage.exists(photo.file.name)
    assert not campaign.readings.exists()
    assert not campaign.offers.exists()
    assert (earnings(worker=worker).owed, owed(campaign)) == (earned, earned)
    assert fresh(reading.task).state == ("open" if verdict == "reject" else "done")
    assert (fresh(campaign).reserved, usage_of(campaign).used) == (0, 0)
    assert_books_balance(campaign)


@pytest.mark.parametrize("by", ["offer", "task"])
def test_a_phone_that_never_heard_its_receipt_cannot_bring_a_reading_back(owner, campaign, by):
    task, worker = make_task(campaign, readings_wanted=2), make_worker(campaign)
    sent = {"worker": worker, "reading_id": uuid.uuid4(), "form_version": 1, "photos": {}}
    sent |= {"answers": {}, "taken_at": campaign.now()}
    sent[f"{by}_id"] = task.pk if by == "task" else make_offer(task, worker, accepted=True).pk
    reading, _ = submit_reading(**sent)
    assert "is deleted" in owner.press("delete-reading", reading.pk).text
    with refused(Code.ALREADY_SUBMITTED):
        submit_reading(**sent)
    assert (campaign.readings.count(), owed(campaign)) == (0, 5)


def test_a_file_that_the_storage_would_not_delete_is_tried_again(owner, campaign, monkeypatch):
    reading, photo = with_photo(campaign)
    with monkeypatch.context() as broken:
        broken.setattr("os.remove", lambda path: open(path + "/"))  # noqa: PTH123, SIM115
        assert owner.api("delete", f"readings/{reading.pk}").status_code == 204
    assert default_storage.exists(photo.file.name)
    assert files.app.conf.beat_schedule[files.remove_discarded_files.name]["schedule"] <= 30
    files.remove_discarded_files()
    assert not default_storage.exists(photo.file.name)
    assert not DiscardedFile.objects.exists()


def test_readings_go_when_their_time_is_up_and_can_still_be_paid_for(owner, campaign):
    photos = [with_photo(campaign)[1] for _ in range(3)]
    advance(campaign, days=8)
    recent, _ = with_photo(campaign)
    page = tab(owner, "settings")
    warning = page.press("Save the settings", keep_readings_days=7)
    assert "This deletes 3 readings" in warning.text
    assert fresh(campaign).keep_readings_days is None
    page.show(warning).press("Save the settings")
    retention.purge(fresh(campaign))

    assert list(campaign.readings.all()) == [recent]
    assert not any(default_storage.exists(photo.file.name) for photo in photos)
    assert payable(fresh(campaign)).total == owed(campaign) == 15
    assert_books_balance(campaign)


def filled(campaign):
    ids = add_one_of_everything(campaign, "Xanadu")
    upload = campaign.jobs.create(kind="import", file=ContentFile(b"lat,lon", "points.csv"))
    Node.objects.create(campaign=campaign)
    photos = Photo.objects.filter(reading__campaign=campaign)
    return ids, [upload.file.name, *photos.values_list("file", flat=True)]


def stored():
    tables = [*apps.get_app_config("campaigns").get_models(), Node]
    return {model: list(model.objects.order_by("pk").values()) for model in tables}


@pytest.mark.slow
def test_a_deleted_campaign_keeps_its_money_and_nothing_else(owner, campaign):
    filled(make_campaign(form=FORM))
    others = stored()
    ids, names = filled(campaign)
    author = campaign.offers.get(state="submitted").worker
    viewer = Publisher(campaign, "viewer")
    assert owner.api("delete").status_code == 409
    owner.api("patch", "", {"state": "closed"})
    assert owner.api("delete").status_code == 204

    assert not any(map(default_storage.exists, names))
    for model, rows in stored().items():
        assert model in {*campaigns.KEPT, Campaign} or rows == others[model], model
    assert campaign.workers.count() == campaign.accounts.count() == 2
    assert owner.client.get("/api/v1/campaigns").json()["results"] == []
    assert viewer.api("get", "ledger").status_code == 404
    still_there = set()
    for route in campaign_routes():
        client = owner.client if route.is_api else owner.web
        if client.get(route.address(campaign_id=campaign.pk, **ids)).status_code == 200:
            still_there.add(route.name.split(":")[1])
    assert still_there == {"money", "ledger", "payouts", "payout-file", "audit-log"}
    assert "Only its money records remain" in owner.web.get("/").text

    assert owner.api("delete", "ledger").status_code == 409
    payout = owner.api("post", "payouts").json()
    line = f'"{author.account.claim_code}",5.00'
    assert line in owner.api("get", f"payouts/{payout['id']}.csv").text
    tab(owner, "money").press("Delete these records")
    assert not Campaign.objects.filter(pk=campaign.pk).exists()
    assert "Deleted the money records" in owner.web.get("/account/audit-log/").text


def test_a_worker_still_sees_their_claim_code_in_a_deleted_campaign(owner, campaign):
    with_photo(campaign, worker := make_worker(campaign))
    owner.api("patch", "", {"state": "closed"})
    owner.api("delete")
    phone = APIClient(headers={"Authorization": f"Bearer {worker.token}"})
    assert phone.get("/api/v1/phone/offers").status_code == 200
    shown = phone.get("/api/v1/phone/account").json()["earnings"]
    assert (shown["claim_code"], shown["owed"]) == (worker.account.claim_code, "5.00")


def test_deleting_takes_the_name_and_what_the_page_showed(owner, campaign):
    _, photo = with_photo(campaign)
    owner.api("patch", "", {"state": "closed"})
    older = tab(owner, "delete-campaign")
    assert "Type “Noise survey”" in older.press("Delete the campaign", name="Noise").text
    owner.api("post", "readings/review", {"verdict": "reject", "where": {}})
    assert "nothing was done" in older.press("Delete the campaign", name="noise survey").text
    tab(owner, "delete-campaign").press("Delete the campaign", name="noise survey")
    assert not Campaign.objects.exists()
    assert not default_storage.exists(photo.file.name)


def test_a_deletion_that_was_cut_short_is_finished_by_the_purge(owner, campaign):
    _, photo = with_photo(campaign)
    owner.api("patch", "", {"state": "closed"})
    campaigns.mark_deleted(campaign=campaign)
    for _ in range(2):
        retention.purge(fresh(campaign))
    assert not campaign.tasks.exists()
    assert not default_storage.exists(photo.file.name)
    assert (owed(campaign), campaign.current_form().version) == (5, 2)


def test_a_large_campaigns_files_do_not_wait_for_its_job(owner, campaign, monkeypatch):
    _, names = filled(campaign)
    queued = []
    monkeypatch.setattr(campaigns, "ROWS_AT_ONCE", 1)
    monkeypatch.setattr(campaigns.finish_in_background, "delay", queued.append)
    owner.api("patch", "", {"state": "closed"})
    owner.api("delete")
    assert not any(map(default_storage.exists, names))
    assert campaign.readings.exists()
    campaigns.finish_in_background(*queued)
    assert (campaign.sites.count(), owed(campaign)) == (0, 5)


@pytest.mark.parametrize("address", ["javascript:alert(1)", "example.org/privacy"])
def test_a_privacy_notice_must_be_a_web_address(owner, address):
    assert owner.api("patch", "", {"privacy_notice": address}).status_code == 400


def test_a_privacy_notice_may_be_typed_without_its_scheme(owner, campaign):
    tab(owner, "settings").press("Save the settings", privacy_notice="example.org/privacy")
    assert fresh(campaign).privacy_notice == "https://example.org/privacy"


def test_a_button_for_what_another_tab_deleted_says_so(owner, campaign):
    _, photo = with_photo(campaign)
    first, second = (owner.press("delete-photo", photo.pk) for _ in range(2))
    assert "The photo is deleted" in first.text
    assert (second.status_code, "deleted since its page was opened" in second.text) == (404, True)


def test_a_file_that_the_storage_refuses_holds_up_no_other(owner, campaign, monkeypatch):
    def refuse_the_first(name, delete=default_storage.delete):
        if name == names[0]:
            raise RuntimeError("An object store's own error")
        delete(name)

    photos = [with_photo(campaign)[1] for _ in range(2)]
    names = [photo.file.name for photo in photos]
    monkeypatch.setattr(default_storage, "delete", refuse_the_first)
    for photo in photos:
        assert owner.api("delete", f"photos/{photo.pk}.jpg").status_code == 204
    assert list(map(default_storage.exists, names)) == [True, False]
    assert [file.name for file in DiscardedFile.objects.all()] == names[:1]


def test_a_read_only_key_ends_with_its_makers_role_or_its_campaign(owner, campaign):
    leaver = Publisher(campaign, "owner")
    secret = leaver.api("post", "keys", {"name": "Theirs"}).json()["secret"]
    owner.api("post", "keys", {"name": "Ours"})
    assert owner.api("delete", f"members/{leaver.membership.pk}").status_code == 204
    campaign.memberships.create(user=leaver.user, role="viewer")
    assert key_for(secret) is None
    assert [key["name"] for key in owner.api("get", "keys").json()["results"]] == ["Ours"]

    owner.api("patch", "", {"state": "closed"})
    assert owner.api("delete").status_code == 204
    assert not ApiKey.objects.exclude(campaign_id=None).exists()
