import csv
import io
import json
import sys
from datetime import datetime

import pytest
from django.db import connection
from django.urls import reverse

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Reading
from tests.pointfiles.reading import places
from tests.support.factories import (
    LEVEL,
    bare_reading,
    jpeg,
    make_campaign,
    make_reading,
    make_site,
    make_task,
    make_worker,
)

SIGNED = LEVEL | {"min": -50}
NOTE = {"key": "note", "label": "Note", "type": "text"}
PHOTO = {"key": "photo", "label": "Photo", "type": "photo"}


@pytest.fixture
def task(campaign):
    campaign.forms.update(fields=[SIGNED, NOTE, PHOTO])
    return make_task(campaign, make_site(campaign, name="@Café", lat=-33.9, lon=18.4))


def download(api, name):
    response = api("get", f"exports/{name}", headers={"Accept": "text/csv"})
    assert response.streaming
    return b"".join(response.streaming_content)


def rows_of(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("note", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1+1", "＝1+1"])
def test_a_formula_stays_text_and_a_negative_number_stays_a_number(api, task, note):
    bare_reading(task, answers={"level": -3.7, "note": note}).save()
    data = download(api, "readings.csv")
    (row,) = rows_of(data)
    assert (row["note"], row["name"]) == (f"'{note}", "'@Café")
    assert b",-3.7," in data
    assert b",-33.9,18.4," in data


def test_geojson_is_longitude_first_with_text_as_it_was_written(api, task):
    note = '=1+1\n"quoted"'
    taken = datetime.fromisoformat("2027-03-28T06:30:00.5Z")
    bare_reading(task, answers={"level": -3.7, "note": note}, taken_at=taken).save()
    (feature,) = json.loads(download(api, "readings.geojson"))["features"]
    assert feature["geometry"] == {"type": "Point", "coordinates": [18.4, -33.9]}
    wanted = {
        "level (dB)": -3.7,
        "note": note,
        "taken_at": "2027-03-28 08:30:00",
        "taken_at_utc": "2027-03-28T06:30:00Z",
    }
    assert feature["properties"].items() >= wanted.items()


@pytest.mark.parametrize("suffix", ["csv", "geojson"])
@pytest.mark.parametrize("table", ["readings", "sites", "tasks"])
def test_every_export_reads_back_as_its_places(api, client, task, table, suffix):
    bare_reading(task, answers={"level": 50}).save()
    bare_reading(make_task(make_campaign(form=[LEVEL])), answers={"level": 1}).save()
    data = download(api, f"{table}.{suffix}")
    assert places(data) == [(-33.9, 18.4)]
    page = client.get(reverse("dashboard:export", args=[task.campaign_id, table, suffix]))
    assert b"".join(page.streaming_content) == data
    assert page["Content-Disposition"] == f'attachment; filename="noise-survey-{table}.{suffix}"'


def test_exports_of_nothing_are_still_valid(api):
    assert rows_of(download(api, "sites.csv")) == []
    assert json.loads(download(api, "readings.geojson"))["features"] == []
    assert api("get", "exports/workers.csv").status_code == 404


def test_answers_to_every_version_of_the_form_are_kept(api, campaign, task):
    bare_reading(task, answers={"level": 50, "note": "old"}, state="rejected").save()
    publish_form(campaign=campaign, fields=[LEVEL | {"unit": "Pa"}, NOTE | {"key": "state"}])
    bare_reading(task, answers={"level": 2, "state": "wet"}).save()
    columns = "level (Pa)", "level__v1 (dB)", "note", "state", "state__answer"
    assert [[row[name] for name in columns] for row in rows_of(download(api, "readings.csv"))] == [
        ["", "50", "old", "rejected", ""],
        ["2", "", "", "approved", "wet"],
    ]


def test_forms_that_nobody_answered_add_no_columns(api, campaign, task):
    publish_form(campaign=campaign, fields=[LEVEL | {"unit": "db"}])
    publish_form(campaign=campaign, fields=[LEVEL])
    bare_reading(task, answers={"level": 50}).save()
    response = api("get", "exports/readings.csv")
    bare_reading(task, answers={"note": "no column"}, form=campaign.forms.get(version=1)).save()
    (row,) = rows_of(b"".join(response.streaming_content))
    assert list(row)[-9:-7] == ["form_version", "level (dB)"]


def test_photos_are_linked_and_nothing_leads_to_the_worker(api, campaign, task):
    worker = make_worker(campaign)
    reading = make_reading(task, worker, {"level": 50}, {"photo": jpeg()})
    Reading.objects.update(labels={"photo": "truck"})
    (row,) = rows_of(download(api, "readings.csv"))
    assert row["photo__label"] == "truck"
    assert api("get", row["photo"].partition(f"campaigns/{campaign.pk}/")[2]).status_code == 200
    assert set(row) == {
        *("review_flags", "review_flag_causes", "original_answers"),
        *("sent_back", "outdated", "counted"),
        *("reading", "task", "site", "site_id", "name", "lat", "lon", "opens_at", "closes_at"),
        *("taken_at", "taken_at_utc", "state", "review_note", "late", "form_version"),
        *("level (dB)", "note", "photo", "photo__label"),
    }
    assert str(reading.uuid) not in row.values()


def test_a_label_is_exported_though_its_photo_stayed_on_the_phone(api, task):
    make_reading(task, answers={"level": 50})
    Reading.objects.update(labels={"photo": "truck"})
    (row,) = rows_of(download(api, "readings.csv"))
    assert (row["photo"], row["photo__label"]) == ("", "truck")


@pytest.mark.slow
def test_an_export_of_200001_readings_has_them_all_in_flat_memory(api, task):
    bare_reading(task, answers={"level": 50}).save()
    copied = ", ".join(f.column for f in Reading._meta.fields if f.name not in ("id", "uuid"))
    fresh = (
        "gen_random_uuid()" if connection.vendor == "postgresql" else "lower(hex(randomblob(16)))"
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO campaigns_reading (uuid, {copied}) WITH RECURSIVE counter(n) AS "
            "(SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 200000) "
            f"SELECT {fresh}, {copied} FROM campaigns_reading, counter"
        )
    ids, before, most = [], sys.getallocatedblocks(), 0
    for piece in api("get", "exports/readings.csv").streaming_content:
        lines = piece.splitlines()
        ids.append((len(lines), lines[-1].partition(b",")[0]))
        most = max(most, sys.getallocatedblocks() - before)
    assert sum(count for count, _ in ids) == 1 + 200_001
    assert int(ids[-1][1]) == Reading.objects.latest("pk").pk
    assert most < 200_001  # not even one object is held for each reading
