import json
import sys
from pathlib import Path

import pytest
from pyxform.xls2json_backends import get_xlsform

from crowdveil import cli
from crowdveil.core.problems import Problem
from crowdveil.forms.files import read_form
from crowdveil.forms.schema import clean_fields
from crowdveil.forms.structure import walk
from tests.forms.engines import on_the_server
from tests.forms.workbooks import AUDIT, xlsform

PUBLIC = sorted((Path(__file__).parents[3] / "shared" / "data" / "xlsforms").glob("*.xls*"))


@pytest.fixture
def check_form(tmp_path, monkeypatch, capsys):
    def check_form(data, *options, answers=None):
        (form := tmp_path / "form").write_bytes(data)
        (given := tmp_path / "answers.json").write_text(json.dumps(answers))
        more = [] if answers is None else ["--answers", str(given)]
        monkeypatch.setattr(sys, "argv", ["crowdveil", "check-form", str(form), *options, *more])
        status, (out, err) = cli.main(), capsys.readouterr()
        return err if status else json.loads(out)

    return check_form


def test_what_cannot_be_done_is_refused_with_its_row(check_form):
    refusal = check_form(AUDIT)
    assert "row 13: noise: Audio cannot be recorded." in refusal
    assert "--skip-unsupported" in refusal
    assert "where" not in refusal


def test_nothing_is_left_out_silently(check_form):
    report = check_form(AUDIT, "--skip-unsupported")
    assert [(one["key"], one["type"]) for one in report["questions"]] == [
        *(("start", "calculation"), ("State", "choice"), ("shelves", "repeat")),
        *(("price", "number"), ("goods", "multiple_choice"), ("total", "calculation")),
    ]
    left_out = {one["key"]: (one["row"], one["why"]) for one in report["left_out"]}
    assert list(left_out) == ["phone", "where", "lat", "noise"]
    assert "site's position" in left_out["where"][1]
    assert left_out["lat"] == (12, "It needs where, which is left out.")


def test_answers_are_worked_out(check_form):
    shelves = [{"price": 2, "goods": ["tea", "jam"]}, {"price": 1.5, "goods": ["gin"]}]
    report = check_form(AUDIT, "--skip-unsupported", answers={"State": "open", "shelves": shelves})
    assert report["shown"] == ["State", "shelves", "price", "goods"]
    assert (report["values"]["total"], list(report["errors"])) == (3.5, ["shelves/2/goods"])
    report = check_form(AUDIT, "--skip-unsupported", answers={"shelves": shelves})
    assert (report["shown"], report["errors"]) == (["State"], {"State": "An answer is required."})


def test_the_manuals_example_is_a_valid_form():
    manual = (Path(__file__).parents[2] / "docs" / "forms.md").read_text()
    form = read_form(manual.split("```json")[1].split("```")[0].encode())
    answers = {"open": True, "shelves": [{"price": 2}, {"price": 3}]}
    assert on_the_server(form.fields, answers)["values"]["total"] == 5


def test_our_own_json_is_read_too(check_form):
    field = {"label": "Slides", "type": "integer", "relevant": "site('kind') = 'park'"}
    data = json.dumps({"fields": [field]}).encode("utf-8-sig")
    assert check_form(data, "--site", "kind=park", answers={})["shown"] == ["slides"]
    assert check_form(data, answers={})["shown"] == []
    assert "colour: There is no such key" in check_form(b'{"fields": [], "colour": 1}')


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "neither an XLSForm"),
        (b"type,name\ntext,a\n", "neither an XLSForm"),
        (b"[" * 100_000, "neither an XLSForm"),
        (AUDIT[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "damaged|cannot be read"),
        (xlsform(sites="lat | lon", notes="none"), "sheet named 'survey'"),
        (xlsform(survey="type | name | label"), "no questions"),
        (xlsform(survey="type | name | default::fr\ntext | a | b"), "default::fr cannot have"),
        (xlsform(survey="type | name | children\nselect one | a | b"), "row 2: a: It names no"),
        (xlsform(survey="type | name | name\ntext | a | b"), "two columns named name"),
        (xlsform(survey="type | name | label\nselect_one towns | a | A"), "choices"),
        (xlsform(survey="type | name | label | relevant\n\ntext | a | A | 1 +"), "row 3: a, relev"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_is_refused_for_its_cause(data, cause):
    with pytest.raises(Problem, match=cause):
        read_form(data)


SURVEY = (
    "type | name | label | required\nbegin_group | g | G\nselect_one yn | a | A | yes\nend_group"
)
CHOICES = "list_name | name | label\nyn | 1 | Yes\nyn | 0 | No"


@pytest.mark.parametrize(
    "sheets",
    [
        {"Survey": f"My form\n\n{SURVEY}", "CHOICES": f"Lists\n{CHOICES}"},
        {"survey": SURVEY.replace("\n", "\n" * 80), "choices": CHOICES.replace("\n", "\n" * 80)},
        {"survey": SURVEY.replace("\n", "\n |").replace("type", "| Type"), "choices": CHOICES},
        {"survey": SURVEY.replace("_group", " Group").replace("sel", "Sel"), "choices": CHOICES},
    ],
    ids=["titles", "gaps", "not in the first column", "capitals"],
)
def test_a_form_as_people_lay_it_out_reads_like_a_tidy_one(sheets):
    assert read_form(xlsform(**sheets)) == read_form(xlsform(survey=SURVEY, choices=CHOICES))


def test_a_likely_slip_gets_a_note():
    survey = "type | name | label | relevent | required\ntext | a | A | 1 = 2\ntext | b | | | oui"
    assert [note.why for note in read_form(xlsform(survey=survey)).notes] == [
        "Its column relevent is ignored. Is that meant to be relevant?",
        "In its required-if condition, oui is always blank. Put it in quotes.",
        "It has no label, so workers see its name.",
    ]


def test_a_label_can_look_in_a_list():
    note = "note | n | So instance('yn')/root/item[name = ${a}]/label."
    fields = read_form(xlsform(survey=f"{SURVEY}\n{note}", choices=CHOICES)).fields
    assert fields[-1]["label"] == "So ${n_lookup1}."
    assert on_the_server(fields, {"a": "0"})["values"]["n_lookup1"] == "No"


def test_every_language_is_kept():
    form = read_form(AUDIT, skip_unsupported=True)
    state = form.fields[1]
    assert (form.language, state["label"]) == ("en", "Is it open?")
    assert state["translations"] == {"de": {"label": "Ist es offen?"}}
    assert state["choices"][1]["translations"] == {"de": {"label": "Zu"}}


def test_a_rule_that_needs_an_outside_file_is_dropped_only_with_consent():
    data = xlsform(
        survey="""
            type | name | label | constraint | calculation
            text | id | Id | pulldata('shops', 'id', 'id', .) != ''
            calculate | owner | | | instance('shops')/root/item[id = ${id}]/owner
            note | hello | Ask for ${owner}
        """
    )
    with pytest.raises(Problem, match=r"row 2: id: Its constraint is left out. pulldata"):
        read_form(data)
    form = read_form(data, skip_unsupported=True)
    assert [field["label"] for field in form.fields] == ["Id", "Ask for …"]
    assert [one.key for one in form.left_out + form.notes] == ["owner", "id"]


def test_xlsforms_idioms_work():
    survey = """
        type | name | label | default | calculation | choice_filter | repeat_count | trigger
        select_one fruit or_other | fruit | Fruit
        select_one_external towns | town | Town | | | region = 'north'
        text | slug | Slug | a-b
        integer | next | Next | 1 + 1
        calculate | price | | | instance('fruit')/root/item[name = 'fig']/price * ${next}
        calculate | stamp | | | now() | | | ${fruit}
        begin_repeat | people | People | | | | ${next} - 1
        text | name | Name
        end_repeat
        select_one ${name} | head | Head
        acknowledge | done | Done
    """
    choices = "list_name | name | label | price\nfruit | fig | Fig | 3"
    towns = (
        "list_name | name | label | region\ntowns | kie | Kiel | north\ntowns | ulm | Ulm | south"
    )
    fields = read_form(xlsform(survey=survey, choices=choices, external_choices=towns)).fields
    answers = {"fruit": "other", "fruit_other": "Kiwi", "people": [{"name": "Ana"}], "head": "Ana"}
    outcome = on_the_server(fields, answers | {"town": "ulm", "done": "OK"})
    worked_out = {"slug": "a-b", "next": 2, "price": 6, "stamp": "2027-03-31T14:30:05"}
    assert outcome["values"].items() >= (answers | worked_out).items()
    assert outcome["faults"] == {"town": "filtered"}


def values_of(survey, answers, **sheets):
    form = read_form(xlsform(survey=survey, choices=CHOICES, **sheets), skip_unsupported=True)
    outcome = on_the_server(form.fields, answers)
    assert outcome["faults"] == {}
    return outcome["values"]


def test_a_triggered_question_waits_for_its_trigger_and_can_be_changed():
    survey = """
        type | name | label | calculation | trigger | default
        integer | age | Age
        integer | onset | Age at onset | ${age} | ${age} | 1
        text | why | Why | '' | ${age}
        dateTime | stamp | | now() | ${age}
    """
    assert values_of(survey, {}) == {"onset": 1}
    changed = {"age": 9, "onset": 4, "why": "Flu"}
    assert values_of(survey, changed) == changed | {"stamp": "2027-03-31T14:30:05"}


def test_a_calculation_has_its_rows_type_and_may_leave_the_worker_a_say():
    survey = """
        type | name | label | calculation | required
        date | due | | today() + 1
        integer | half | | 7 div 2
        integer | eggs | Eggs | if(${half} = 0, 0, .) | yes
    """
    assert values_of(survey, {"eggs": 6}) == {"due": "2027-04-01", "half": 3, "eggs": 6}


@pytest.mark.parametrize("default", ["+49 30 1234", "(030) 1234", "none (so far)", "N/A", "it's"])
def test_a_default_that_is_no_expression_stays_text(default):
    survey = f"type | name | label | default\ntext | a | A | {default}\nhidden | b | | {default}"
    assert values_of(survey, {}) == {"a": default, "b": default}


def test_tables_older_types_and_falling_scales_are_read():
    survey = """
        type | name | label | kobo--score-choices | kobo--matrix_list | constraint | parameters
        begin_score | rating | Rate | yn
        score__row | clean | Clean
        end_score
        begin_kobomatrix | cars | Cars | | yn
        integer | seen | Seen
        integer | red | Red | | | . <= ${seen}
        end_kobomatrix
        begin loop over yn | each | Each
        percentage | share | Share of %(label)s
        end loop
        range | down | Down | | | | start=10 end=1 step=-2
    """
    answers = {"clean": "1", "cars_1_seen": 1, "cars_0_seen": 5, "cars_0_red": 4, "down": 10}
    assert values_of(survey, answers | {"each_0_share": 50}).items() > answers.items()
    fields = read_form(xlsform(survey=survey, choices=CHOICES)).fields
    assert fields[2]["fields"][1]["fields"][0]["label"] == "Share of No"


@pytest.mark.parametrize("default", ["46392", "05/01/2027"])
def test_a_default_date_that_is_ambiguous_gets_a_note(default):
    form = read_form(xlsform(survey=f"type | name | label | default\ndate | d | D | {default}"))
    assert "default" not in form.fields[0]
    assert [note.why for note in form.notes] == [
        f"Its default, {default}, is not a possible answer."
    ]


def test_a_sound_level_takes_its_seconds_from_the_parameters():
    survey = "type | name | label | parameters\nsound_level | noise | Noise | Seconds = 45"
    assert read_form(xlsform(survey=survey)).fields[0]["seconds"] == 45


def test_paths_follow_a_name_that_two_groups_use():
    survey = """
        type | name | label | calculation
        begin_group | a | A
        integer | n | N
        end_group
        begin_group | b | B
        integer | n | N
        calculate | near | | ../n
        end_group
        calculate | far | | /data/a/n * 10 + /data/b/n
    """
    assert values_of(survey, {"n": 1, "b_n": 2}) == {"n": 1, "b_n": 2, "near": 2, "far": 12}


def test_guidance_locks_and_settings_are_kept_or_noted():
    survey = """
        type | name | label | hint | guidance_hint | read_only | relevant
        begin_group | g | G | | | yes
        text | a | A | Short | Long | | ../typo = 1
        end_group
    """
    form = read_form(xlsform(survey=survey, settings="public_key | instance_name\nabc | ${a}"))
    assert form.fields[0]["fields"][0].items() >= {"help": "Short\nLong", "read_only": True}.items()
    assert [note.key for note in form.notes] == ["instanceName", "public_key", "a"]


@pytest.mark.skipif(not PUBLIC, reason="the public XLSForms are not beside the checkout")
@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.name)
def test_every_row_of_a_public_form_is_imported_or_accounted_for(path):
    form = read_form(path.read_bytes(), skip_unsupported=True)
    accounted = {one.field["key"] for one in walk(form.fields)} | {one.key for one in form.left_out}
    rows = [{name.lower(): cell for name, cell in row.items()} for row in get_xlsform(path).survey]
    rows = [row for row in rows if "name" in row and not row.get("type", "end ").startswith("end")]
    assert {row["name"].strip() for row in rows if "disabled" not in row} <= accounted
    assert clean_fields(form.fields) == form.fields
    assert on_the_server(form.fields, {})["shown"]


@pytest.mark.parametrize("name", ["Deutsch (de)", "DEUTSCH (DE)", "Deutsch （de）"])
def test_a_languages_code_is_found_however_it_was_typed(name):
    survey = f"type | name | label::English (en) | label::{name}\ntext | a | Why? | Warum?"
    assert read_form(xlsform(survey=survey)).fields[0]["translations"] == {
        "de": {"label": "Warum?"}
    }
