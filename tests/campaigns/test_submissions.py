import uuid
from datetime import timedelta
from decimal import Decimal
from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from django.db import OperationalError, connection
from PIL import Image

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings.review import pay_surplus
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.tasks.changes import cancel_tasks, release_tasks
from crowdveil.campaigns.workers import shifts
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.core.problems import Code
from tests.support.books import assert_books_balance
from tests.support.factories import (
    LEVEL,
    advance,
    fresh,
    jpeg,
    make_campaign,
    make_offer,
    make_task,
    make_worker,
    scene,
)
from tests.support.racing import at_once
from tests.support.refusals import refused

PHOTO = {"key": "view", "label": "View", "type": "photo"}


def send(offer, **content):
    defaults = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    worker = fresh(offer.worker)
    return submit_reading(worker=worker, offer_id=offer.pk, **defaults | content)


def expire(offer):
    from crowdveil.campaigns.sweep import sweep

    advance(offer.task.campaign, hours=1)
    offer.task.campaign.refresh_from_db()
    sweep(offer.task.campaign)
    assert fresh(offer).state == "expired"


def stored_photos(campaign):
    folder = f"photos/{campaign.pk}"
    return set(default_storage.listdir(folder)[1]) if default_storage.exists(folder) else set()


def test_a_reading_fills_its_slot_and_keeps_its_reward_reserved(campaign):
    offer = make_offer(make_task(campaign), accepted=True)

    reading, created = send(offer, answers={"note": " quiet "}, form_seconds=41.5)

    assert created
    assert (reading.answers, reading.state, reading.late) == ({"note": "quiet"}, "submitted", False)
    assert (reading.form_seconds, reading.worker_class) == (41.5, "bike")
    assert (fresh(offer).state, fresh(offer.task).state) == ("submitted", "done")
    assert fresh(campaign).reserved == 5
    assert_books_balance(campaign)


def test_an_identical_repeat_stores_nothing_new(campaign):
    offer, reading_id = make_offer(make_task(campaign), accepted=True), uuid.uuid4()
    first, _ = send(offer, reading_id=reading_id)
    assert send(offer, reading_id=reading_id) == (first, False)


def test_the_same_id_with_other_content_is_a_conflict(campaign):
    offer, reading_id = make_offer(make_task(campaign), accepted=True), uuid.uuid4()
    send(offer, reading_id=reading_id, answers={"note": "a"})
    with refused(Code.ID_REUSED, "id"):
        send(offer, reading_id=reading_id, answers={"note": "b"})
    with refused(Code.ALREADY_SUBMITTED):
        send(offer, answers={"note": "b"})
    assert Reading.objects.get().answers == {"note": "a"}


def test_the_same_reading_four_times_at_once_is_stored_and_paid_once(transactional_db):
    campaign = make_campaign(form=[PHOTO], auto_approve=True)
    offer, before = make_offer(make_task(campaign), accepted=True), stored_photos(campaign)
    content = {"reading_id": uuid.uuid4(), "photos": {"view": scene()}}

    results = at_once(*[lambda: send(offer, **content)] * 4)

    assert sorted(created for _, created in results) == [False, False, False, True]
    assert Reading.objects.get().state == "approved"
    assert earnings(worker=offer.worker).earned == 5
    assert len(stored_photos(campaign) - before) == 1
    assert_books_balance(campaign)


def test_a_commit_whose_answer_is_lost_keeps_its_photo(transactional_db, monkeypatch):
    offer = make_offer(make_task(make_campaign(form=[PHOTO])), accepted=True)
    content = {"reading_id": uuid.uuid4(), "photos": {"view": jpeg()}}
    commit = connection.commit

    def commit_unheard():
        commit()
        raise OperationalError("the connection was lost")

    with monkeypatch.context() as patch:
        patch.setattr(connection, "commit", commit_unheard)
        with pytest.raises(OperationalError):
            send(offer, **content)
    reading, created = send(offer, **content)

    assert not created
    assert default_storage.exists(reading.photos.get().file.name)


def test_a_late_reading_takes_its_slot_if_that_is_still_free(campaign):
    offer = make_offer(make_task(campaign), accepted=True)
    expire(offer)

    reading, _ = send(offer)

    assert (reading.state, reading.late, fresh(offer.task).state) == ("submitted", True, "done")
    assert_books_balance(campaign)


@pytest.mark.parametrize(("hours", "state"), [(0, "approved"), (0.5, "approved"), (9, "surplus")])
def test_a_late_reading_does_its_task_only_if_taken_in_the_window(campaign, hours, state):
    campaign.auto_approve = True
    campaign.save()
    offer = make_offer(task := make_task(campaign), accepted=True)
    advance(campaign, days=1)
    expire(offer)

    reading, _ = send(offer, taken_at=task.closes_at + timedelta(hours=hours))

    assert (reading.state, fresh(task).filled) == (state, state == "approved")
    assert_books_balance(campaign)


@pytest.mark.parametrize("gone", ["slot", "budget", "task"])
def test_a_late_reading_is_kept_as_surplus_when_something_is_gone(campaign, gone):
    task = make_task(campaign)
    offer = make_offer(task, accepted=True)
    expire(offer)
    if gone == "slot":
        make_offer(task)
    elif gone == "budget":
        campaign.budget = Decimal("4.99")
        campaign.save()
    else:
        cancel_tasks(campaign=campaign, tasks=campaign.tasks.all())

    reading, _ = send(offer, answers={"note": "late"})

    assert (fresh(reading).state, fresh(reading).answers) == ("surplus", {"note": "late"})
    assert fresh(task).filled == 0
    assert_books_balance(campaign)


def test_surplus_is_paid_once_and_only_within_the_budget(campaign):
    task = make_task(campaign)
    offer = make_offer(task, accepted=True)
    release_tasks(campaign=campaign, tasks=campaign.tasks.all())
    make_offer(task)
    send(offer)
    campaign.budget = Decimal(9)
    campaign.save()
    with refused(Code.OVER_BUDGET):
        pay_surplus(campaign=campaign, readings=campaign.readings.all())

    campaign.budget = Decimal(10)
    campaign.save()
    paid = [pay_surplus(campaign=campaign, readings=campaign.readings.all()) for _ in range(2)]

    assert (paid, earnings(worker=offer.worker).owed) == ([1, 0], 5)
    assert_books_balance(campaign)


def test_a_reading_for_a_withdrawn_offer_answers_the_one_made_since(campaign):
    task, worker = make_task(campaign), make_worker(campaign)
    old = make_offer(task, worker, accepted=True)
    until = worker.check_in.ends_at
    shifts.end_shift(worker=worker)
    shifts.check_in(worker=worker, lat_e3=1, lon_e3=1, privacy="light", mode="car", until=until)
    new = make_offer(task, worker)

    reading, _ = send(old)

    assert (reading.state, fresh(new).reading) == ("submitted", reading)
    assert_books_balance(campaign)


def test_a_queued_reading_is_checked_against_the_form_it_was_filled_in_with(campaign):
    offer = make_offer(make_task(campaign), accepted=True)
    publish_form(campaign=campaign, fields=[LEVEL | {"required": True}])

    with refused(Code.INVALID, "answers.level"):
        send(offer, form_version=2)
    with refused(Code.INVALID, "form_version"):
        send(offer, form_version=3)
    reading, _ = send(offer, form_version=1, answers={"note": "old form"})

    assert reading.form.version == 1


def test_the_first_stops_form_opens_no_earlier_than_its_appointed_time(campaign):
    task, early = make_task(campaign), campaign.now() + timedelta(minutes=3)
    offer = make_offer(task, accepted=True, starts_in=timedelta(minutes=20), appointed=True)
    with refused(Code.TOO_EARLY):
        send(offer)

    advance(campaign, minutes=25)

    assert send(offer, taken_at=early)[0].taken_at == offer.starts_at


def test_nobody_submits_for_another_workers_offer(campaign):
    offer = make_offer(make_task(campaign), accepted=True)
    offer.worker = make_worker(campaign)
    with refused(Code.NOT_FOUND):
        send(offer)


def test_a_photo_is_stored_upright_and_without_metadata(campaign):
    campaign.forms.update(fields=[PHOTO])
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "CANARY"
    exif.get_ifd(0x8825)[2] = (30.0, 16.0, 1.0)
    sent = jpeg((64, 48), exif=exif, comment="CANARY", xmp=b"CANARY") + b"CANARY"

    reading, _ = send(make_offer(make_task(campaign), accepted=True), photos={"view": sent})

    with reading.photos.get().file.open() as file:
        stored = file.read()
    assert b"CANARY" not in stored
    assert not Image.open(BytesIO(stored)).getexif()
    assert Image.open(BytesIO(stored)).size == (48, 64)


@pytest.mark.parametrize("data", [b"", b"<svg/>", jpeg((400, 400))[:700]], ids=len)
def test_a_broken_photo_is_refused_and_nothing_is_stored(campaign, data):
    campaign.forms.update(fields=[PHOTO])
    offer = make_offer(make_task(campaign), accepted=True)
    with refused(Code.INVALID, "photos.view"):
        send(offer, photos={"view": data})
    assert (Reading.objects.count(), fresh(offer).state) == (0, "accepted")


def test_a_photo_of_too_many_pixels_is_refused(campaign):
    campaign.forms.update(fields=[PHOTO])
    huge = BytesIO()
    Image.new("1", (8000, 7000)).save(huge, "PNG")
    with refused(Code.TOO_LARGE, "photos.view"):
        send(make_offer(make_task(campaign), accepted=True), photos={"view": huge.getvalue()})
