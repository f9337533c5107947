"""Photos that were seen before, or show nothing."""

from io import BytesIO

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image, ImageDraw

from benchmarks.evidence.alterations import EDITED, RECODED, retaken, saved
from crowdveil.campaigns.erasure.readings import delete_photo, delete_reading
from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.lifecycle import change_settings
from crowdveil.campaigns.models import Photo, Reading
from crowdveil.campaigns.readings.evidence import photo_hashes
from crowdveil.campaigns.readings.evidence.photo_hashes import appearance_of, is_copy
from crowdveil.campaigns.readings.evidence.seen_photos import BAND_COLUMNS, seen_before
from crowdveil.campaigns.readings.review import reject_readings
from crowdveil.campaigns.retention import purge
from tests.evidence.conftest import FORM
from tests.evidence.sending import causes, kinds, send
from tests.support.factories import fresh, jpeg, make_campaign, make_task, make_worker, scene
from tests.support.racing import at_once

COPIES = RECODED | {name: EDITED[name] for name in ("Turned by 90°", "Mirrored", "Grey")}


def test_a_copy_is_flagged_however_it_was_saved_and_the_first_is_not(campaign):
    for seed, (name, alter) in enumerate(COPIES.items()):
        first = send(campaign, photos={"view": scene(seed)})
        copy = saved(alter(Image.open(BytesIO(scene(seed)))), "PNG")
        again = send(campaign, photos={"view": copy})

        assert (kinds(fresh(first)), first.state) == ([], "approved"), name
        assert (kinds(again), again.state) == (["photo_seen"], "submitted"), name


def test_another_photo_of_the_place_is_not_flagged(campaign):
    place, rng = Image.open(BytesIO(scene())), np.random.default_rng(0)
    for _ in range(4):
        assert kinds(send(campaign, photos={"view": saved(retaken(place, rng, 0.04))})) == []


def test_a_flag_is_the_same_whoever_sent_the_photo_first_and_names_no_reading(campaign):
    worker = make_worker(campaign)
    send(campaign, worker=worker, photos={"view": scene(1)})
    send(campaign, photos={"view": scene(2)})

    own = send(campaign, worker=worker, photos={"view": scene(1)})
    borrowed = send(campaign, photos={"view": scene(2)})

    assert own.flags == borrowed.flags
    assert causes(own) == ["The photo “View” matches one sent earlier in this campaign."]


def test_campaigns_are_not_compared(campaign):
    send(make_campaign(form=FORM), photos={"view": scene()})
    assert kinds(send(campaign, photos={"view": scene()})) == []


def test_each_photo_of_a_repeat_is_checked_and_named(campaign):
    send(campaign, photos={"view": scene(1)})
    photos = {
        "view": scene(2),
        "shelves/1/goods/1": scene(3),
        "shelves/1/goods/2": scene(1),
        "shelves/2/goods/1": scene(3),
        "shelves/2/goods/2": jpeg(colour="grey"),
        "shelves/2/goods/3": jpeg(colour="#101010"),
    }
    assert causes(send(campaign, answers={"shelves": [{}, {}]}, photos=photos)) == [
        "The photo “Shelf 1: Goods 2” matches one sent earlier in this campaign.",
        "The photo “Shelf 2: Goods 1” matches another in this reading.",
        "The photo “Shelf 2: Goods 2” is blank: it shows no detail.",
        "The photo “Shelf 2: Goods 3” is too dark to show anything.",
    ]


def test_a_covered_lens_shows_nothing_but_a_lamp_at_night_or_a_crack_does():
    noise = np.random.default_rng(0).normal(0, 6, (600, 800))
    pocket = Image.fromarray((12 + noise).clip(0).astype(np.uint8))
    finger = Image.fromarray((np.linspace(60, 170, 800) + noise).astype(np.uint8))
    assert appearance_of(saved(pocket)) == (True, False, b"")
    assert appearance_of(saved(finger)) == (False, True, b"")

    ImageDraw.Draw(pocket).ellipse((300, 100, 380, 180), 240)
    ImageDraw.Draw(finger).line((100, 0, 300, 600), 30, width=4)
    assert appearance_of(saved(pocket)).hash
    assert appearance_of(saved(finger)).hash
    assert appearance_of(jpeg(size=(1, 1))).blank


def test_the_checks_can_be_turned_off_and_on_again(campaign):
    change_settings(campaign=campaign, settings={"check_photos": False})
    for photo in (scene(), scene(), jpeg()):
        assert send(campaign, photos={"view": photo}).state == "approved"
    change_settings(campaign=campaign, settings={"check_photos": True})
    assert kinds(send(campaign, photos={"view": scene()})) == ["photo_seen"]


@pytest.mark.parametrize("erased", ["photo", "reading"])
def test_an_erased_photo_is_no_longer_known(campaign, erased):
    first = send(campaign, photos={"view": scene()})
    if erased == "photo":
        delete_photo(campaign=campaign, photo_id=first.photos.get().pk)
    else:
        delete_reading(campaign=campaign, reading_id=first.pk)
    assert kinds(send(campaign, photos={"view": scene()})) == []


def test_an_erased_photo_takes_its_own_flags_along(campaign):
    reading = send(campaign, photos={"view": jpeg()}, form_seconds=1)
    delete_photo(campaign=campaign, photo_id=reading.photos.get().pk)
    assert kinds(fresh(reading)) == ["too_fast"]


def test_a_redo_is_not_tied_to_the_reading_that_was_sent_back_but_waits_for_review(campaign):
    first = send(campaign, photos={"view": scene()})
    reject_readings(campaign=campaign, readings=Reading.objects.all())
    Reading.objects.update(sent_back=True)

    redo = send(campaign, fresh(first.task), photos={"view": scene()})
    assert (kinds(redo), redo.state) == ([], "submitted")
    delete_reading(campaign=campaign, reading_id=redo.pk)
    assert kinds(send(campaign, photos={"view": scene()})) == ["photo_seen"]


def test_photos_of_an_earlier_release_are_filed_by_the_purge(campaign):
    lost = send(campaign, photos={"view": scene(1)}).photos.get()
    send(campaign, photos={"view": scene(2)})
    default_storage.delete(lost.file.name)
    Photo.objects.update(picture_hash=None, **dict.fromkeys(BAND_COLUMNS))

    purge(campaign)

    assert kinds(send(campaign, photos={"view": scene(2)})) == ["photo_seen"]


def test_of_one_photo_sent_by_four_at_once_three_are_flagged(transactional_db):
    campaign = make_campaign(form=FORM)
    errands = [(make_task(campaign), make_worker(campaign)) for _ in range(4)]

    def sender(task, worker):
        return lambda: send(campaign, task, worker=worker, photos={"view": scene()})

    readings = at_once(*(sender(*errand) for errand in errands))
    assert sorted(map(kinds, readings)) == [[], *[["photo_seen"]] * 3]


def test_the_index_finds_what_comparing_with_every_photo_finds():
    rng = np.random.default_rng(0)
    originals = rng.normal(0, 30, (300, 256))
    copies = originals + rng.normal(0, 4, originals.shape)  # only just alike enough
    pairs = np.stack([originals, copies], axis=1).clip(-127, 127).astype(np.int8)
    alike = [(a.tobytes(), b.tobytes()) for a, b in pairs if is_copy(b.tobytes(), [a.tobytes()])]
    found = [
        any(map(list.__contains__, photo_hashes.bands_near(copy), photo_hashes.bands_of(original)))
        for original, copy in alike
    ]
    assert len(found) > 200
    assert np.mean(found) > 0.98


def test_stored_bands_keep_their_meaning():
    assert photo_hashes.bands_of(bytes(range(1, 129)) * 2) == [2550255, 11710033, 3006032, 15342715]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans a small table")
def test_a_look_up_reads_no_table_through(campaign):
    with CaptureQueriesContext(connection) as queries:
        seen_before(campaign.pk, 1, appearance_of(scene()).hash)
    with connection.cursor() as cursor:
        plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {queries[0]['sql']}").fetchall())
    assert plan.count("SEARCH photo USING INDEX") == 4


def test_flags_and_review_tell_apart_questions_with_one_label(reviewer, campaign):
    def photo(key):
        return {"key": key, "label": "Photo", "type": "photo"}

    door = {"key": "door", "label": "Door", "type": "section", "fields": [photo("c")]}
    publish_form(campaign=campaign, fields=[photo("a"), photo("b"), door])
    reading = send(fresh(campaign), photos={key: jpeg() for key in "abc"})

    titles = ["Photo (a)", "Photo (b)", "Door: Photo"]
    assert [cause.split("“")[1].split("”")[0] for cause in causes(reading)] == titles
    (row,) = reviewer.see("review").context["rows"]
    assert [answer.question for answer in row.answers] == titles
