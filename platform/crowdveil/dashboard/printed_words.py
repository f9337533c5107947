"""What the poster, cards and sites' signs say, in the words of the web app's catalogues."""

from typing import Any

from django.conf.locale import LANG_INFO
from django.http import HttpRequest
from django.utils.html import escape, format_html

from crowdveil.core.catalogues import catalogues

SENTENCES = {
    "scan": "Scan to take part",
    "visit": "Or open {address} and enter",
    "for_one": "For one person",
    "privacy": "Your true position never leaves your phone. "
    "What does leave hides the building, not the neighbourhood.",
    "presence": "Doing a task shows that you were at that task.",
    "questions": "Questions: {contact}",
    "site_code": "Taking a reading here? Scan or type this code in the app's form.",
}


def printed_wording(request: HttpRequest, address: str = "", contact: str = "") -> dict[str, Any]:
    """Gives a page that is to be printed the language that its menu asks for."""
    known: dict[str, dict[str, Any]] = {"en": {}, **catalogues()}
    language = wanted if (wanted := request.GET.get("language", "")) in known else "en"
    catalogue = known[language]
    given = {"address": address, "contact": contact}
    isolated = {name: format_html("<bdi>{}</bdi>", text) for name, text in given.items()}
    words = {
        name: format_html(escape(catalogue.get(sentence, sentence)), **isolated)
        for name, sentence in SENTENCES.items()
    }
    return {
        "language": language,
        "words": words | {"direction": catalogue.get("ltr", "ltr")},
        "languages": {code: _english_name(code) for code in known},
    }


def _english_name(code: str) -> str:
    about: Any = LANG_INFO.get(code.lower(), {})
    return about.get("name", code)
