"""Finds the encoding of a file's text."""

import codecs
import re
from contextlib import suppress

from chardet import detect_all

from crowdveil.pointfiles.records import Answers
from crowdveil.pointfiles.table import Table

DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']((?!utf)[\w-]{1,30})""", re.IGNORECASE)
# What spreadsheets save text in.
ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "simplified Chinese",
    "big5hkscs": "traditional Chinese",
}


def noting(encoding: str, table: Table) -> Table:
    if not encoding.lower().startswith(("utf", "ascii")):
        table.encoding = encoding = codecs.lookup(encoding).name
        label = ENCODINGS.get(encoding, encoding)
        table.notes.append(f"Read the text in the {label} encoding. Check accented names.")
    return table


def encoding_of(data: bytes, answers: Answers, declared: bytes = b"") -> str:
    """Returns the encoding that was chosen, or else the one declared, or else the likeliest."""
    if answer := answers.get("encoding"):
        return answer
    allowed = [*ENCODINGS, "ascii", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
    allowed.remove("cp1257")  # Western text with degree signs is often taken for it
    guesses = detect_all(
        data, max_bytes=len(data) + 1, include_encodings=allowed, compat_names=False
    )
    # A few accented letters fit many encodings nearly as well, and the Western is the commonest.
    found = max(guesses, key=lambda x: x["confidence"] * (1.5 if x["encoding"] == "cp1252" else 1))
    if not (found["encoding"] or "").startswith(("utf", "ascii")):  # editors ignore declarations
        with suppress(LookupError, ValueError):
            name = (xml[1] if (xml := DECLARED.match(data)) else declared[:30]).decode().strip()
            b"?".decode(name, "replace")
            return name
    return found["encoding"] or "utf-8"
