"""The server and the web app work out a form alike: as the vectors say, and on random logic."""

import json
import random
import re
from functools import partial

import pytest

from crowdveil.forms.logic.functions import FUNCTIONS
from crowdveil.forms.logic.syntax import CONTEXTUAL
from tests.forms.engines import (
    SETTING,
    TOO_COMPLEX,
    VECTORS,
    calculations,
    in_a_tab,
    on_the_server,
    open_blank_tab,
)
from tests.support.browser import browser  # noqa: F401

FORMS = json.loads((VECTORS / "forms.json").read_text())


@pytest.fixture(scope="module")
def on_the_phone(browser):  # noqa: F811
    with browser.new_context() as context:
        yield partial(in_a_tab, open_blank_tab(context))


@pytest.fixture(params=["server", "phone"])
def work_out(request):
    return on_the_server if request.param == "server" else request.getfixturevalue("on_the_phone")


def results(work_out, sources):
    values = work_out(SETTING["fields"] + calculations(sources), SETTING["answers"])["values"]
    return {source: values.get(f"result{place}") for place, source in enumerate(sources)}


def typed(values):
    """Tells true from 1, which Python does not."""
    return {source: (value, isinstance(value, bool)) for source, value in values.items()}


def test_every_expression_gives_its_vectors_value(work_out):
    expected = dict(SETTING["expressions"])
    assert typed(results(work_out, list(expected))) == typed(expected)


def test_the_vectors_use_every_function():
    text = json.dumps([SETTING, FORMS])
    names = [name for name in [*FUNCTIONS, *CONTEXTUAL] if len(name) > 3 and name != "negative"]
    assert [name for name in names if f"{name}(" not in text] == []


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form["about"])
def test_every_form_gives_its_vectors_outcome(work_out, form):
    for case in form["cases"]:
        outcome = work_out(form["fields"], case["answers"])
        assert (outcome["values"], outcome["faults"]) == (case["values"], case["faults"])
        assert set(outcome["shown"]).isdisjoint(case["hidden"])
        assert outcome["shown"] == on_the_server(form["fields"], case["answers"])["shown"]


LEAVES = [
    *("0", "1", "-2", "2.5", "0.1", "1e10", "19782.75", "''", "'a b'", "' 3 '", "'false'", "'é😀'"),
    *("'2024-12-30'", "'07:05:09'", "'%Y %W %a %q'", "'1 2; 3 4; 2 7'", "'SHA-384'", "'YQ'"),
    *(f"${{{key}}}" for key in ("five", "blank", "word", "hidden", "day", "fruit", "adult")),
    *("${price}", "${item}", "${shelves}", "${shelves}[2]/*", "${count}/..", "now()"),
]
OPERATORS = ["+", "-", "*", "div", "mod", "=", "!=", "<", ">=", "and", "or", "|"]
# Two libraries may round these differently in the last place.
INEXACT = {"pow", "exp", "exp10", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan"}
INEXACT |= {"atan2", "distance", "area"}
ARITIES = {name: function[:2] for name, function in FUNCTIONS.items() if len(name) > 3}
ARITIES |= {"if": (3, 3), "coalesce": (2, 3), "join": (1, 3), "position": (1, 1)}
ARITIES |= {"int": (1, 1), "sum": (1, 2), "min": (1, 2), "max": (1, 2), "not": (1, 1)}


def random_expression(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    name = rng.choice([*OPERATORS, *ARITIES])
    least, most = ARITIES.get(name, (2, 2))
    count = rng.randint(least, min(most, 5))
    arguments = [random_expression(rng, rng.randrange(depth)) for _ in range(count)]
    if name in OPERATORS:
        return f"({arguments[0]} {name} {arguments[1]})"
    call = f"{name}({', '.join(arguments)})"
    return f"round({call} div 1000000, 7)" if name in INEXACT else call


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_the_two_agree_on_random_expressions(on_the_phone, seed):
    rng = random.Random(seed)
    sources = [random_expression(rng, 3) for _ in range(1500)]
    expected = results(on_the_server, sources)
    assert sum(value is not None for value in expected.values()) > 500
    assert typed(results(on_the_phone, sources)) == typed(expected)


def test_the_phones_digests_are_hashlibs_at_every_length_of_padding(on_the_phone):
    algorithms = ("MD5", "SHA-1", "SHA-256", "SHA-384", "SHA-512")
    lengths = (0, 55, 56, 63, 64, 111, 112, 127, 128, 300)
    sources = [f"digest('{'x' * length}', '{name}')" for name in algorithms for length in lengths]
    assert results(on_the_phone, sources) == results(on_the_server, sources)


def random_pattern(rng, depth):
    if not depth:
        return rng.choice(["a", "b", ".", "[ab]", "[^a]", r"\d", r"[\w-]", r"\W", "[0-9b]", "1"])
    one, other = (random_pattern(rng, rng.randrange(depth)) for _ in range(2))
    count = rng.choice(["*", "+", "?", "{2}", "{1,2}", "{2,}", "*?"])
    layouts = [
        "{0}{1}",
        "({0}|{1})",
        "(?:{0}){2}",
        "(?={0}){1}",
        "(?!{0}){1}",
        r"{0}\b{1}",
        "^{0}$",
    ]
    return rng.choice(layouts).format(one, other, count)


def test_patterns_match_as_pythons_own_engine_does(work_out):
    rng = random.Random(0)
    texts = ("".join(rng.choices("aab1-", k=rng.randint(1, 4))) for _ in range(1500))
    expected = {
        f"regex('{text}', '{pattern}')": bool(re.fullmatch(pattern, text))
        for text in texts
        for pattern in [random_pattern(rng, 4)]
    }
    assert sum(expected.values()) > 100
    assert results(work_out, list(expected)) == expected


def test_a_look_up_finds_what_a_search_of_every_row_does(work_out):
    wanted = ["'north'", "'east'", "''", "250000", "${blank}", "${town}", "${item}", "true()"]
    tests = [
        f"{column} = {one}{more}"
        for column in ("region", "people", "name", "none")
        for one in wanted
        for more in ("", " and people > 300000", " and position() = 3")
    ]
    quick, slow = (
        [f"join(' ', instance('towns')/root/item[{layout.format(test)}]/name)" for test in tests]
        for layout in ("{}", "boolean({})")
    )
    found = list(results(work_out, quick).values())
    assert found == list(results(work_out, slow).values())
    assert {"ham kie", "kie", "ber", None} <= set(found)


def test_many_look_ups_in_a_long_list_are_within_the_limit(work_out):
    villages = [{"name": f"v{n}", "attributes": {"head": f"Head {n}"}} for n in range(10_000)]
    village = {"key": "village", "type": "text", "label": "V", "lists": {"villages": villages}}
    heads = calculations(["instance('villages')/root/item[name = ${village}]/head"] * 30)
    assert work_out([village, *heads], {"village": "v77"})["values"]["result29"] == "Head 77"


def test_logic_that_would_take_too_long_is_stopped(work_out):
    row = {"key": "x", "type": "integer", "label": "x"}
    fields = [{"key": "rows", "type": "repeat", "label": "Rows", "fields": [row]}]
    cubic = "count(${x}[count(${x}[count(${x}[. = 1]) > 0]) > 0])"
    assert work_out(fields + calculations([cubic]), {"rows": [{"x": 1}] * 200}) == TOO_COMPLEX
    long = [{"key": "t", "type": "text", "label": "t"}]
    wide = "join(${t}, " + ", ".join(["1"] * 100) + ")"
    assert work_out(long + calculations([wide]), {"t": "x" * 5000}) == TOO_COMPLEX


@pytest.mark.parametrize(
    ("locale", "typed_in"),
    [
        ("en", {"1,5": 1.5, "-.5": -0.5, "1.250": 1.25, "1,250": None, "1,250.5": 1250.5}),
        ("en", {"1 250": 1250, "1,250,000": 1250000, "1.2.3": "NaN", "1e3": "NaN", "-": "NaN"}),
        ("de", {"1,250": 1.25, "1.250": None, "1.250,5": 1250.5, "12.5": 12.5, "1 2": "NaN"}),
        ("ar-EG", {"١٢٫٥": 12.5, "\u061c-٣": -3, "١٬٢٥٠": 1250, "١٫٢٥٠": 1.25, "٣،٥": 3.5}),
        ("fa", {"۱۲٫۵": 12.5, "\u200e−۴۰": -40, "۱۲.۵": 12.5}),
        ("bn", {"১২.৫": 12.5, "১২,৫০,০০০": 1250000}),
        ("mr", {"१२.५": 12.5, "१,२५,०००.५": 125000.5}),
        ("ne", {"९०": 90}),
        ("zh-CN", {"１２。５": 12.5}),
    ],
)
@pytest.mark.slow
def test_numbers_are_read_in_the_phones_own_digits(browser, locale, typed_in):  # noqa: F811
    script = """async (texts) => {
        const {parseNumber} = await import("./forms/numbers.js");
        const example = new Intl.NumberFormat().format(-1234567.5);
        return [...texts, example].map(parseNumber).map((n) => (Number.isNaN(n) ? "NaN" : n));
    }"""
    with browser.new_context(locale=locale) as context:
        found = open_blank_tab(context).evaluate(script, list(typed_in))
    assert found == [*typed_in.values(), -1234567.5]
