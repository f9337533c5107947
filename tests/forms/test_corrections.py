"""A correction obeys the form's rules, and changes nothing that it does not lead to."""

import pytest

from crowdveil.core.problems import Problem
from crowdveil.forms.compiling import compile_form
from crowdveil.forms.corrections import answered, corrected, differences
from crowdveil.forms.schema import clean_fields


def question(key, kind="number", **more):
    return {"key": key, "label": key.title(), "type": kind, **more}


FIELDS = clean_fields(
    [
        question("open", "yes_no", required=True),
        question("why", "text", required=True, relevant="${open} = 'no'"),
        question("count", "integer", relevant="${open} = 'yes'"),
        question(
            "shelves",
            "repeat",
            repeat_count="${count}",
            fields=[question("price", min=0, required=True), question("mark", "text", default="-")],
        ),
        question("total", "calculation", calculation="sum(${price})"),
        question("stamp", "calculation", calculation="format-date(now(), '%Y')"),
        question("view", "photo", required=True),
    ]
)
SENT = {
    "open": True,
    "count": 2,
    "shelves": [{"price": 1}, {"price": 20}],
    "total": 21,
    "stamp": "2029",
}


def correct(**changes):
    """The photo has been deleted since, and the phone's clock was in another year."""
    paths = {name.replace("_", "/"): answer for name, answer in changes.items()}
    later = {"photos": [], "now": "2030-01-01T00:00:00", "site": {}}
    return corrected(form=compile_form(FIELDS), answers=SENT, changes=paths, **later)


def test_calculations_follow_and_nothing_else_moves():
    assert correct() == SENT
    after = correct(shelves_2_price=2)
    assert after == SENT | {"shelves": [{"price": 1}, {"price": 2}], "total": 3}
    was = {path: one.answer for path, one in differences(FIELDS, SENT, after).items()}
    assert was == {"shelves/2/price": 20, "total": 21}


def test_questions_with_one_label_are_told_apart_by_their_sections():
    def row(key):
        return question(key, "section", fields=[question(f"{key}_price", label="Price")])

    titles = [one.title for one in answered(clean_fields([row("tea"), row("rice")]), {})]
    assert titles == ["Tea: Price", "Rice: Price"]


def test_questions_and_entries_come_and_go_with_the_answers():
    assert correct(open=False, why="Shut") == {
        "open": False,
        "why": "Shut",
        "total": 0,
        "stamp": "2029",
    }
    assert correct(count=1)["shelves"] == [{"price": 1}]
    assert correct(count=3, shelves_3_price=4)["total"] == 25


@pytest.mark.parametrize(
    ("changes", "at_fault"),
    [
        ({"shelves_1_price": -1}, "shelves/1/price"),
        ({"shelves_1_price": "cheap"}, "shelves/1/price"),
        ({"shelves_1_price": None}, "shelves/1/price"),
        ({"open": False}, "why"),
        ({"why": "Hidden"}, "why"),
        ({"count": 3}, "shelves/3/price"),
        ({"shelves_3_price": 1}, "shelves/3/price"),
        ({"shelves_0_price": 1}, "shelves/0/price"),
        ({"shelves_9999_price": 1}, "shelves/9999/price"),
        ({"count_1_price": 1}, "count/1/price"),
        *(({key: 1}, key) for key in ("total", "view", "shelves", "price", "unknown", "")),
    ],
)
def test_a_refusal_names_the_answer_at_fault(changes, at_fault):
    with pytest.raises(Problem) as refusal:
        correct(**changes)
    assert list(refusal.value.errors) == [f"answers.{at_fault}"]
