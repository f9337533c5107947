"""Review, results, outliers and exports, for each type of question."""

import io
from datetime import datetime, time
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings.outliers import outliers_of
from crowdveil.dashboard.pages.result_charts import formatter
from crowdveil.results import exports, workbooks
from crowdveil.results.measures import measures_of
from crowdveil.results.shown import shown_answers
from tests.forms.store_audit import STORE_AUDIT
from tests.results.test_exports import download, rows_of
from tests.support.factories import bare_reading, jpeg, make_reading, make_task

NOISE = {"key": "noise", "label": "Noise", "type": "sound_level", "seconds": 5}
TEA = {"aisle": "drinks", "goods": ["tea", "milk"], "price": 1.5, "code": "=007"}
RICE = {"aisle": "food", "goods": ["rice"], "price": 4}


def sound(laeq, **marks):
    unmarked = {"calibrated": False, "clipped": False, "interrupted": False}
    return (
        {"laeq": laeq, "lamax": laeq + 9, "l10": laeq + 3, "l90": 40, "seconds": 5}
        | unmarked
        | marks
    )


@pytest.fixture
def task(campaign):
    publish_form(campaign=campaign, fields=[*STORE_AUDIT, NOISE])
    return make_task(campaign, readings_wanted=9)


@pytest.fixture
def audit(task):
    moments = {"day": "2030-06-03", "opens": "08:30", "left": "2030-06-03T09:15"}
    answers = {"open": True, "staff": 3, "shelves": [TEA, RICE], "noise": sound(60), **moments}
    return make_reading(
        task, answers=answers, photos={f"shelves/2/front/{n}": jpeg() for n in (1, 2)}
    )


def test_a_repeat_has_its_own_table_and_each_choice_a_column(api, audit):
    (row,) = rows_of(download(api, "readings.csv"))
    assert (row["shelves__count"], row["total"], row["left"]) == ("2", "5.5", "2030-06-03 09:15")
    assert (row["noise__laeq (dBA)"], row["noise__calibrated"]) == ("60", "False")
    assert "price" not in row

    tea, rice = rows_of(download(api, "readings.csv?repeat=shelves"))

    assert [tea[name] for name in ("reading", "shelves__entry", "goods")] == [
        str(audit.pk),
        "1",
        "tea milk",
    ]
    assert [rice[f"goods/{name}"] for name in ("tea", "milk", "rice")] == ["0", "0", "1"]
    assert (tea["front"], len(rice["front"].split())) == ("", 2)
    assert api("get", "exports/readings.csv?repeat=nothing").status_code == 404


def sheets_of(data):
    tables = {sheet.title: list(sheet.iter_rows()) for sheet in load_workbook(io.BytesIO(data))}
    return {
        title: [{head.value: cell for head, cell in zip(header, row, strict=True)} for row in rows]
        for title, (header, *rows) in tables.items()
    }


def test_a_workbook_has_real_dates_and_numbers_and_its_text_stays_text(api, audit, campaign):
    sheets = sheets_of(download(api, "readings.xlsx"))
    ((row,), (tea, _)) = sheets["readings"], sheets["shelves"]
    values = [row[name].value for name in ("day", "opens", "left", "taken_at", "staff", "open")]
    moments = ["2030-06-03", "2030-06-03 09:15", str(audit.taken_at.astimezone(campaign.zone))[:19]]
    day, left, taken = map(datetime.fromisoformat, moments)
    assert values == [day, time(8, 30), left, taken, 3, True]
    assert (tea["code"].value, tea["code"].data_type, tea["price"].value) == ("=007", "s", 1.5)
    assert sheets_of(download(api, "sites.xlsx?measure=staff"))["sites"][0]["value"].value == 3


def test_a_long_table_goes_on_in_another_sheet_up_to_a_limit(api, task, monkeypatch):
    markup = {"why": "<r><t>&</r>", "day": "1066-10-14"}
    Reading.objects.bulk_create(bare_reading(task, answers=markup) for _ in range(5))
    monkeypatch.setattr(workbooks, "MAX_ROWS", 2)
    sheets = sheets_of(download(api, "readings.xlsx"))
    assert list(map(len, sheets.values())) == [2, 2, 1, 0]
    assert {name: sheets["readings 3"][0][name].value.strip() for name in markup} == markup
    monkeypatch.setattr(exports, "MAX_WORKBOOK_CELLS", 100)
    assert api("get", "exports/readings.xlsx").status_code == 413


def test_a_forms_start_and_day_are_real_dates_in_a_workbook(api, campaign):
    rules = {"start": "once(now())", "day": "today()", "odd": "once(now())"}
    fields = [{"key": key, "type": "calculation", "calculation": rules[key]} for key in rules]
    publish_form(campaign=campaign, fields=fields)
    make_reading(make_task(campaign), answers={"start": "2030-06-03T09:15:00", "odd": "soon"})
    (row,) = sheets_of(download(api, "readings.xlsx"))["readings"]
    assert row["start"].value == datetime.fromisoformat("2030-06-03 09:15")
    assert (row["day"].is_date, row["odd"].value) == (True, "soon")


def test_questions_with_one_label_are_told_apart_by_their_sections(campaign):
    price = {"label": "Price", "type": "number"}
    fields = [{"label": name, "type": "section", "fields": [price]} for name in ("Tea", "Jam")]
    publish_form(campaign=campaign, fields=fields)
    assert [one.label for one in measures_of(campaign)][:2] == ["Tea: Price", "Jam: Price"]


def test_entries_and_several_choices_can_be_mapped(api, audit, task):
    make_reading(task, answers={"open": True, "shelves": [RICE | {"price": 10}]})

    def value(measure):
        found = api("get", "results", {"measure": measure}).json()
        return found["readings"], round(found["value"], 1)

    assert [value("price"), value("total"), value("shelves")] == [(3, 4), (2, 7.8), (2, 1.5)]
    assert [value("goods=rice"), value("aisle=drinks")] == [(3, 66.7), (3, 33.3)]


@pytest.mark.parametrize("kind", ["choice", "multiple_choice"])
def test_a_choice_added_later_is_not_held_against_earlier_readings(api, campaign, kind):
    task = make_task(campaign, readings_wanted=2)
    for choices in (["Cars"], ["Cars", "Birds"]):
        field = {"key": "söurce.1", "label": "Source", "type": kind, "choices": choices}
        publish_form(campaign=campaign, fields=[field])
        make_reading(task, answers={"söurce.1": choices[-1] if kind == "choice" else choices[-1:]})
    found = api("get", "results", {"measure": "söurce.1=Birds"}).json()
    assert (found["readings"], found["value"]) == (1, 100)
    if kind == "multiple_choice":
        assert [row["söurce.1/Birds"] for row in rows_of(download(api, "readings.csv"))] == [
            "",
            "1",
        ]


def test_sound_is_averaged_by_energy_and_can_be_kept_to_calibrated_phones(api, task):
    for noise in (sound(50, calibrated=True), sound(80, clipped=True)):
        make_reading(task, answers={"open": False, "noise": noise})
    everything = api("get", "results", {"measure": "noise"}).json()
    assert round(everything["value"]) == 77
    assert everything["marks"] == {"calibrated": 1, "clipped": 1, "interrupted": 0}
    calibrated = api("get", "results", {"measure": "noise__lamax", "calibrated": "true"}).json()
    assert (calibrated["readings"], calibrated["value"]) == (1, 59)


def test_outliers_are_found_in_repeats_and_sound_and_not_on_scales(task, campaign):
    def answers(level):
        shelves = [RICE | {"price": level}]
        return {
            "staff": level,
            "tidy": 5 if level > 99 else 1,
            "shelves": shelves,
            "noise": sound(level),
        }

    levels = (60, 61, 62, 61, 140)
    made = Reading.objects.bulk_create(bare_reading(task, answers=answers(one)) for one in levels)
    (reading, flags), *others = outliers_of(campaign).items()
    assert (reading, others) == (made[-1].pk, [])
    assert [flag.key for flag in flags] == ["staff", "shelves/1/price", "noise"]


def test_review_shows_every_answer_in_words(audit):
    shown = shown_answers(audit, [])
    assert {answer.question: answer.text for answer in shown}.items() >= {
        "Is the shop open?": "Yes",
        "Shelves 1: Goods": "Tea, Milk",
        "total": "5.5",
        "Noise": "60 dBA over 5 s (LAmax 69, L10 63, L90 40), not calibrated",
    }.items()
    assert [answer.question for answer in shown if answer.photo] == ["Shelves 2: The shelf"] * 2


def test_small_values_beside_large_ones_are_not_shown_as_zero():
    values = [0.3, 0.4, 350]
    shown = formatter(SimpleNamespace(measure=SimpleNamespace(is_number=True), values=values))
    assert list(map(shown, values)) == ["0.30", "0.40", "350"]
