"""Which of our types an XLSForm's row is, and its settings."""

import re
from typing import Any

from pyxform.question_type_dictionary import QUESTION_TYPE_DICT

from crowdveil.forms.logic.values import to_number
from crowdveil.forms.parts import Field
from crowdveil.forms.xlsform import omissions
from crowdveil.forms.xlsform.omissions import LeftOut

Element = dict[str, Any]  # a row of the survey, as pyxform gives it

TYPE_NAMES = {
    "text": ("text", "string"),
    "integer": ("integer", "int"),
    "number": ("decimal",),
    "range": ("range",),
    "choice": ("select one", "select one external", "acknowledge", "trigger"),
    "multiple_choice": ("select all that apply",),
    "date": ("date",),
    "time": ("time",),
    "datetime": ("datetime", "date time"),
    "barcode": ("barcode",),
    "photo": ("photo", "image"),
    "sound_level": ("sound_level",),  # our own addition to XLSForm
    "note": ("note",),
    "calculation": ("calculate", "hidden", "start", "end", "today"),
    "section": ("group",),
    "repeat": ("repeat",),
}
OUR_TYPES = {theirs: ours for ours, names in TYPE_NAMES.items() for theirs in names}


def modernised(element: Element) -> Element:
    """Gives a row of an older type, such as `get today` or `percentage`, today's name for it."""
    known = QUESTION_TYPE_DICT.get(element["type"], {})
    bind, tag = known.get("bind", {}), known.get("control", {}).get("tag")
    if element["type"].lower() in OUR_TYPES or element["type"] in omissions.PRIVATE_TYPES:
        return element
    if bind.get("jr:preload") in ("timestamp", "date"):
        return element | {"type": bind["jr:preloadParams"]}
    if tag == "input" and bind["type"].lower() in OUR_TYPES:
        name = "note" if "readonly" in bind else bind["type"]
        return element | {"type": name, "bind": bind | element.get("bind", {})}
    return element


def our_type(element: Element, appearance: str) -> str:
    theirs = element["type"].lower().removeprefix("uri:")
    if theirs in omissions.PRIVATE_TYPES:
        raise LeftOut(omissions.PRIVATE_TYPES[theirs], unsupported=False)
    # pyxform knows older names for these too, such as "get device id".
    bind = QUESTION_TYPE_DICT.get(theirs, {}).get("bind", {}) | element.get("bind", {})
    if bind.get("type") in ("geopoint", "geotrace", "geoshape"):
        raise LeftOut(omissions.POSITION, unsupported=False)
    if bind.get("jr:preload") == "property":
        raise LeftOut(omissions.IDENTIFIER, unsupported=False)
    if theirs not in OUR_TYPES:
        unknown = f"There is no type of question like {element['type']}."
        raise LeftOut(omissions.UNSUPPORTED_TYPES.get(theirs, unknown))
    ours, looks = OUR_TYPES[theirs], set(appearance.split())
    if ours == "photo" and looks & {"draw", "signature", "annotate"}:
        raise LeftOut(omissions.DRAWING)
    if "search(" in appearance:
        raise LeftOut(omissions.OUTSIDE_FILE)
    if ours in ("choice", "multiple_choice") and "label" in looks:
        return "note"  # It is only the heading of a table.
    return "text" if ours == "note" and "calculate" in element.get("bind", {}) else ours


def settings_of(element: Element, our_name: str, appearance: str) -> Field:
    parameters = element.get("parameters") or {}
    if isinstance(parameters, str):  # pyxform takes them apart only for the types that it knows.
        parameters = dict(re.findall(r"(\w+)\s*=\s*([^\s,;]*)", parameters.lower()))
    is_long = "multiline" in appearance or "rows" in element.get("control", {})
    match our_name:
        case "choice" | "multiple_choice":
            return {"shuffle": parameters.get("randomize") == "true"}
        case "range":
            given = {"start": 1, "end": 10, "step": 1} | parameters
            return _scale(*(to_number(str(given[name])) for name in ("start", "end", "step")))
        case "sound_level" if "seconds" in parameters:
            return {"seconds": to_number(parameters["seconds"])}
        case "text" if "numbers" in appearance:
            return {"appearance": "digits"}
        case "text" if not is_long:
            return {"appearance": "line"}
    return {}


def _scale(start: float, end: float, step: float) -> Field:
    """Our steps count up from the lowest value, so one that runs down ends on its last step."""
    step = abs(step)
    if end < start and step:
        start, end = round(start - (start - end + 1e-9) // step * step, 9), start
    return {"min": start, "max": end, "step": step}
