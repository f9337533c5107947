"""Reads a form from a file: an XLSForm, or our own JSON."""

import json
from typing import Any

from crowdveil.core.problems import Code, Problem
from crowdveil.forms.schema import clean_fields
from crowdveil.forms.xlsform import Imported, read_xlsform

MAX_BYTES = 10_000_000
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods begin, and .xls
DOCUMENT_KEYS = ("fields", "language", "version", "format", "created_at")  # as the API gives a form


def read_form(data: bytes, *, skip_unsupported: bool = False) -> Imported:
    if len(data) > MAX_BYTES:
        cause = f"The file is over the limit of {MAX_BYTES // 10**6} MB."
        raise Problem(Code.INVALID, cause, field="file")
    if data.startswith(WORKBOOKS):
        return read_xlsform(data, skip_unsupported=skip_unsupported)
    fields, language = read_document(data)
    return Imported(clean_fields(fields), language, [], [])


def read_document(data: bytes) -> tuple[Any, str]:
    """Returns the fields, not yet checked, and the language of a form in JSON."""
    document = read_json(data, "This is neither an XLSForm (.xlsx or .xls) nor a form in JSON")
    document = document if isinstance(document, dict) else {"fields": document}
    if unknown := [key for key in document if key not in DOCUMENT_KEYS]:
        raise Problem(Code.INVALID, errors=dict.fromkeys(unknown, "There is no such key."))
    language = document.get("language") or ""
    if not isinstance(language, str) or len(language) > 40 or not language.isprintable():
        raise Problem(Code.INVALID, errors={"language": "Give a language's code, such as en."})
    return document.get("fields"), language


def read_json(data: bytes, refusal: str) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        cause = f"{refusal}: see line {error.lineno}, column {error.colno}."
    except (ValueError, RecursionError):
        cause = f"{refusal}."
    raise Problem(Code.INVALID, cause, field="file")
