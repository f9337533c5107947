"""Reads the columns that hold a row's logic."""

import re
from contextlib import suppress
from difflib import get_close_matches

from pyxform.aliases import yes_no

from crowdveil.forms.compiling import reads_itself
from crowdveil.forms.logic.errors import ExpressionError
from crowdveil.forms.logic.syntax import parse
from crowdveil.forms.logic.values import NUMBER
from crowdveil.forms.parts import Fault, Field
from crowdveil.forms.types import TYPES
from crowdveil.forms.xlsform.omissions import Ledger
from crowdveil.forms.xlsform.question_types import Element

TIMESTAMPS = {"start": "once(now())", "end": "now()", "today": "today()"}
LOGIC_COLUMNS = ("relevant", "required", "constraint", "calculation", "choice_filter", "default")
KNOWN_COLUMNS = {*LOGIC_COLUMNS, "_dynamic_default"}
# A calculation that nobody sees still has its row's type, so today() + 30 in a date is a date.
CASTS = {
    "integer": "int({})",
    "int": "int({})",
    "decimal": "number({})",
    "date": "date({})",
    "datetime": "date-time({})",
    "time": "format-date-time({}, '%H:%M:%S')",
}


def rules_of(element: Element, field: Field, ledger: Ledger) -> Field:
    bind, key = element.get("bind", {}), field["key"]
    for column in element.keys() - KNOWN_COLUMNS:
        for meant in get_close_matches(column.lower(), LOGIC_COLUMNS, n=1, cutoff=0.8):
            ledger.note(key, f"Its column {column} is ignored. Is that meant to be {meant}?")
    rules = {
        "relevant": _as_expression(bind.get("relevant")),
        "constraint": _as_expression(bind.get("constraint")),
        "repeat_count": element.get("control", {}).get("jr:count"),
    }
    if (required := bind.get("required", "no")) in yes_no:
        rules["required"] = yes_no[required]
    else:
        rules["required_if"] = required
    if (read_only := bind.get("readonly", "no")) in yes_no:
        rules["read_only"] = yes_no[read_only]
    else:
        ledger.note(key, "It cannot be read-only on a condition, so it can always be changed.")
    return {name: rule for name, rule in rules.items() if rule} | _source(element, field, ledger)


def _source(element: Element, field: Field, ledger: Ledger) -> Field:
    """Returns where the field's value comes from, if not from the worker alone."""
    bind, hidden = element.get("bind", {}), field["type"] == "calculation"
    calculation = TIMESTAMPS.get(element["type"]) or bind.get("calculate", "")
    if calculation and hidden:
        calculation = CASTS.get(bind.get("type", element["type"]).lower(), "{}").format(calculation)
    if element.get("trigger"):
        return _triggered(element, field, calculation or "''", ledger)
    if not calculation:
        return _default(element, field, ledger)
    # One that falls back on its own answer, as if(${none}, 0, .) does, leaves the worker a say.
    editable = not hidden and not yes_no.get(bind.get("readonly", "no"), True)
    suggested = editable and _reads_itself(calculation, field["key"])
    return {"default_from" if suggested else "calculation": calculation}


def _triggered(element: Element, field: Field, calculation: str, ledger: Ledger) -> Field:
    """Returns the rules of a field that is worked out afresh whenever another is answered."""
    default, triggers = element.get("default", ""), element["trigger"]
    before = default if _is_computed(element) else _quoted(default)
    untouched = " and ".join(f"string(${{{key}}}) = ''" for key in triggers)
    rules = {"reset_by": " | ".join(f"${{{key}}}" for key in triggers)}
    if field["type"] != "calculation":
        only_clears = before == calculation.replace('"', "'") == "''"
        source = f"if({untouched}, {before}, {calculation})"
        return rules if only_clears else rules | {"default_from": source}
    if _reads_itself(calculation, field["key"]):
        ledger.note(field["key"], "It reads its own value, so only its first trigger counts.")
        calculation, rules = f"once({calculation})", {}
    elif re.search(r"\b(now|random|uuid)\(", calculation):
        calculation = f"once({calculation})"
    return rules | {"calculation": f"if({untouched}, {before}, {calculation})"}


def _default(element: Element, field: Field, ledger: Ledger) -> Field:
    default, kind = element.get("default", ""), TYPES[field["type"]]
    if field["type"] == "calculation":
        return {"calculation": f"once({default})" if _is_computed(element) else _quoted(default)}
    if not default:
        return {}
    if kind.from_logic and _is_computed(element):
        return {"default_from": default}
    # A spreadsheet counts its days from 1900 and the logic from 1970, so a number is no date.
    is_serial = field["type"] in ("date", "datetime") and NUMBER.fullmatch(default)
    with suppress(Fault):
        given = kind.from_logic(default) if kind.from_logic and not is_serial else None
        if given is not None:
            return {"default": kind.read(field, given)}
    ledger.note(field["key"], f"Its default, {default[:60]}, is not a possible answer.")
    return {}


def _is_computed(element: Element) -> bool:
    """pyxform takes any default with a sign or a bracket for an expression, even +49 30 1234."""
    if not element.get("_dynamic_default"):
        return False
    if re.search(r"\$\{|[a-z0-9]\(", default := element["default"]):
        return True
    with suppress(ExpressionError):
        parse(default)
        return "(" in default or bool(re.fullmatch(r"[\d\s.+*]+|\.\./.*", default))
    return False


def _reads_itself(source: str, key: str) -> bool:
    with suppress(ExpressionError):  # It is reported when the whole form is checked.
        return reads_itself(parse(source), key)
    return False


def _as_expression(source: str | None) -> str | None:
    return f"{str(yes_no[source]).lower()}()" if source in yes_no else source


def _quoted(text: str) -> str:
    if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text):
        return text
    return "concat('" + text.replace("'", "', \"'\", '") + "')" if "'" in text else f"'{text}'"
