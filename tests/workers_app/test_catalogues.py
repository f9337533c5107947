"""Each language has every sentence of the app and the poster, no other, and each one works."""

import re

import pytest
from babel import Locale

from crowdveil.core.catalogues import catalogues
from crowdveil.dashboard.printed_words import SENTENCES
from tests.workers_app import messages
from workers_app.webapp.views import app_files

ENGLISH = messages.catalogue(str) | {sentence: sentence for sentence in SENTENCES.values()}
CATALOGUES = catalogues()


def placeholders(sentence):
    return set(re.findall(r"\{[^{}]*\}|[{}]", sentence))


def faults(code, catalogue):
    found = [f"missing: {key}" for key in ENGLISH if key not in catalogue]
    found += [f"left over: {key}" for key in catalogue if key not in {*ENGLISH, "en", "ltr"}]
    # Some languages have a form for whole millions alone, for which `other` may stand in.
    counts = {}
    for count in range(1000):
        counts.setdefault(Locale.parse(code, sep="-").plural_form(count), []).append(count)
    for key in ENGLISH.keys() & catalogue.keys():
        forms = catalogue[key] if isinstance(catalogue[key], dict) else {None: catalogue[key]}
        if set(forms) != ({*counts, "other"} if isinstance(ENGLISH[key], dict) else {None}):
            found.append(f"wrong plural forms: {key}")
        for category, sentence in forms.items():
            # A form that serves one number may spell it out, as the Arabic dual does.
            spare = {"{count}"} if len(counts.get(category, ())) == 1 else set()
            wanted = placeholders(key)
            if not (sentence.strip() and wanted - spare <= placeholders(sentence) <= wanted):
                found.append(f"wrong placeholders, or empty: {key}")
    return found


@pytest.mark.parametrize("code", CATALOGUES)
def test_a_catalogue_is_whole(code):
    catalogue = CATALOGUES[code]
    found = faults(code, catalogue)
    assert not found, "\n".join(found)
    direction = Locale.parse(code, sep="-").text_direction
    assert (catalogue["en"], catalogue["ltr"]) == (code, direction)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"Back": None}, "missing"),
        ({"Forwards": "Vor"}, "left over"),
        ({"Back": ""}, "wrong placeholders"),
        ({"Drop {task}": "{Aufgabe} streichen"}, "wrong placeholders"),
        ({"{count} stops": {"one": "Station", "other": "Stationen"}}, "wrong placeholders"),
        ({"{count} stops": {"other": "{count} Stationen"}}, "wrong plural forms"),
        ({"{count} stops": "{count} Stationen"}, "wrong plural forms"),
    ],
)
def test_each_kind_of_fault_is_found(change, fault):
    spoilt = {key: words for key, words in (ENGLISH | change).items() if words is not None}
    assert [found.startswith(fault) for found in faults("de", spoilt)] == [True]


def test_the_page_without_scripts_has_the_same_languages():
    languages = {"en", *CATALOGUES}
    assert languages >= {"ar", "de", "es", "fr", "pt", "zh-Hans"}
    written_in = re.findall(r'<p lang="(.*?)"', app_files()["index.html"].decode())
    assert sorted(written_in) == sorted([*languages] * 2)
