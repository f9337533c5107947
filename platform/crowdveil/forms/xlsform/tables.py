"""Questions in tables: KoboToolbox's ratings, rankings and matrices, and XLSForm's loops."""

import re
from collections.abc import Callable
from typing import Any

from crowdveil.forms import limits
from crowdveil.forms.logic.syntax import REFERENCE
from crowdveil.forms.xlsform.omissions import LeftOut
from crowdveil.forms.xlsform.question_types import Element
from crowdveil.forms.xlsform.texts import by_language

KOBO_BLOCK = re.compile(r"(begin|end)[ _](score|rank|kobomatrix)")
MATRIX_LIST, SCORE_LIST = "kobo--matrix_list", "kobo--score-choices"


def as_groups(records: list[dict[str, str]]) -> None:
    """Rewrites KoboToolbox's own rows of the survey sheet, which pyxform does not know."""
    scale = ""
    for record in records:
        if block := KOBO_BLOCK.fullmatch(record.get("type", "")):
            record["type"], scale = f"{block[1]}_group", record.get(SCORE_LIST, "")
        elif record.get("type") == "score__row":
            record["type"] = f"select_one {scale}"


def unrolled(element: Element, lists: dict[str, list[Element]]) -> Element:
    """Makes a matrix or a loop into a group that has a group of its questions for each choice."""
    is_matrix = element["type"] == "group" and MATRIX_LIST in element
    if element["type"] != "loop" and not is_matrix:
        return element
    rows = element.get("columns") or lists.get(element.get(MATRIX_LIST, ""))
    if not rows:
        raise LeftOut("The choices sheet does not have its list of rows.")
    if len(rows) * len(element["children"]) > limits.MAX_FIELDS:
        raise LeftOut(f"With a row for each choice, it has over {limits.MAX_FIELDS:,} questions.")
    return element | {"type": "group", "children": [_row(element, choice) for choice in rows]}


def _row(table: Element, choice: Element) -> Element:
    """Its questions are named as KoboToolbox names them: table_row_question."""
    name = table["name"] + "_" + re.sub(r"[^\w.-]", "_", choice["name"])
    columns = {child["name"] for child in table["children"]}
    labels = by_language(choice.get("label")) or {"": choice["name"]}

    def own(reference: re.Match[str]) -> str:
        return f"${{{name}_{reference[1]}}}" if reference[1] in columns else reference[0]

    def fill_in(text: str, language: str) -> str:
        label = labels.get(language) or next(iter(labels.values()))
        text = text.replace("%(label)s", label).replace("%(name)s", choice["name"])
        return REFERENCE.sub(own, text)

    cells = [
        _rewritten(child, fill_in) | {"name": f"{name}_{child['name']}"}
        for child in table["children"]
    ]
    label = choice.get("label") or choice["name"]
    return {"type": "group", "name": name, "label": label, "children": cells}


def _rewritten(value: Any, change: Callable[[str, str], str], under: str = "") -> Any:
    """Copies a row, and changes each text in it. A translated one stands `under` its language."""
    if isinstance(value, dict):
        return {name: _rewritten(inner, change, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_rewritten(inner, change) for inner in value]
    return change(value, under) if isinstance(value, str) else value
