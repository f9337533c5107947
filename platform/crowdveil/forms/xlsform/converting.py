"""Turns pyxform's survey into our fields, and records all that cannot come along."""

import re
from itertools import count
from typing import Any

from crowdveil.core.problems import Code, Problem
from crowdveil.forms import limits
from crowdveil.forms.choices import Choice
from crowdveil.forms.compiling import RULES
from crowdveil.forms.logic.syntax import REFERENCE
from crowdveil.forms.parts import Field
from crowdveil.forms.schema import PARTS
from crowdveil.forms.structure import walk
from crowdveil.forms.types import CONTAINERS
from crowdveil.forms.xlsform import omissions
from crowdveil.forms.xlsform.omissions import Ledger, LeftOut
from crowdveil.forms.xlsform.pruning import Pruner
from crowdveil.forms.xlsform.question_types import Element, modernised, our_type, settings_of
from crowdveil.forms.xlsform.rules import rules_of
from crowdveil.forms.xlsform.tables import unrolled
from crowdveil.forms.xlsform.texts import Texts, hint_of, media_of, picture_of, rewrite_texts
from crowdveil.forms.xlsform.workbook import ROW

LOOKUP = re.compile(r"instance\([^()]+\)/root/item(\[[^\[\]]+\])+/[\w-]+")  # as labels may hold
STEP = re.compile(r"(?<![\w.-])([\w.-]+)/(?=([\w.-]+))")  # of a path, from a group to its child
GENERATED_HEADING = "reserved_name_for_field_list_labels_"


class Converter:
    def __init__(self, survey: Element) -> None:
        self.survey, self.texts, self.ledger = survey, Texts(survey), Ledger()
        self.row = 1
        self.renamed: dict[tuple[str, str], str] = {}  # the keys, by group and name

    def convert(self) -> list[Field]:
        fields = self.fields(self.survey)
        if self.renamed:
            self.follow_renaming(fields)
        Pruner(self.ledger, self.list_named).prune(fields)
        for setting in self.survey.keys() & omissions.UNUSED_SETTINGS:
            self.ledger.note(setting, omissions.UNUSED_SETTINGS[setting])
        return fields

    def fields(self, parent: Element) -> list[Field]:
        fields = []
        for element in parent["children"]:
            if element["name"] == "meta" and ROW not in element:
                self.metadata(element)
            elif not element["name"].startswith(GENERATED_HEADING):
                self.row = int(element.get(ROW, self.row))  # A generated field takes the row above.
                key = self.unique_key(element["name"], parent["name"])
                try:
                    element = unrolled(modernised(element), self.survey.get("choices", {}))
                    field = self.field(element, key)
                    fields += [*self.lookups_in(field), field]
                except LeftOut as cause:
                    self.ledger.leave_out(key, cause)
        return fields

    def follow_renaming(self, fields: list[Field]) -> None:
        """Points paths such as ../name and /data/group/name at the keys that they now have."""
        for field, within, _ in walk(fields):
            group = within[-1]["key"] if within else self.survey["name"]
            for rule in field.keys() & set(RULES):
                for found in reversed(list(STEP.finditer(source := field[rule]))):
                    parent = group if found[1] == ".." else found[1]
                    if key := self.renamed.get((parent, found[2])):
                        source = source[: found.start(2)] + key + source[found.end(2) :]
                field[rule] = source

    def lookups_in(self, field: Field) -> list[Field]:
        """Moves each look-up in a field's label or hint into a calculation of its own."""
        rows, keys = self.ledger.rows, dict[str, str]()

        def reference(found: re.Match[str]) -> str:
            name = f"{field['key']}_lookup{len(keys) + 1}"
            rows.setdefault(keys.setdefault(found[0], name), rows[field["key"]])
            return f"${{{keys[found[0]]}}}"

        rewrite_texts(field, LOOKUP, reference)
        return [
            {"key": key, "type": "calculation", "calculation": one} for one, key in keys.items()
        ]

    def metadata(self, meta: Element) -> None:
        for element in meta["children"]:
            key = element["name"]
            self.ledger.rows.setdefault(key, int(element.get(ROW, 0)))
            if element["type"] == "audit":
                self.ledger.leave_out(key, LeftOut(omissions.PRIVATE_TYPES["audit"], False))
            elif element["type"] == "entity":
                cause = "No entities are created or updated. The answers are in readings."
                self.ledger.note(key, cause)
            elif key in omissions.UNUSED_SETTINGS:
                self.ledger.note(key, omissions.UNUSED_SETTINGS[key])

    def unique_key(self, name: str, parent: str) -> str:
        """XLSForm lets two groups use one name, but here each key is a column."""
        if len(rows := self.ledger.rows) > 2 * limits.MAX_FIELDS:  # Tables in tables multiply.
            cause = f"A form can have at most {limits.MAX_FIELDS:,} fields."
            raise Problem(Code.INVALID, cause, field="file")
        others = (f"{parent}_{name}" + f"_{number}" * (number > 1) for number in count(1))
        key = next(one for one in others if one not in rows) if name in rows else name
        rows[key] = self.row
        if key != name:
            self.renamed[parent, name] = key
            cause = f"Row {rows[name]} is named {name} too, so this one is now {key}."
            self.ledger.note(key, cause)
        return key

    def field(self, element: Element, key: str) -> Field:
        bind, control = element.get("bind", {}), element.get("control", {})
        appearance = control.get("appearance", "").lower()
        field: Field = {"key": key, "type": our_type(element, appearance)}
        field |= self.texts.gather(
            label=element.get("label") or hint_of(element),
            help=element.get("label") and hint_of(element),
            picture=picture_of(element),
            constraint_message="constraint" in bind and bind.get("jr:constraintMsg"),
            required_message=bind.get("jr:requiredMsg"),
        )
        if "label" not in field and "calculate" in bind and field["type"] not in CONTAINERS:
            field["type"] = "calculation"  # With no label, ODK does not show it either.
        needs_label = field["type"] not in ("calculation", "section") and "picture" not in field
        if needs_label and "label" not in field:
            field["label"] = key
            self.ledger.note(key, "It has no label, so workers see its name.")
        if field["type"] in ("choice", "multiple_choice"):
            field |= self.choices(element, key)
        field |= settings_of(element, field["type"], appearance)
        field |= rules_of(element, field, self.ledger)
        for medium in media_of(element).keys() & {"audio", "video"}:
            self.ledger.note(key, f"Its {medium} cannot be played.", unsupported=True)
        if "big-image" in media_of(element):
            self.ledger.note(key, "Its picture is shown, but does not open the big one.")
        if appearance.startswith("ex:") or "intent" in control:
            self.ledger.note(key, "No other app is opened. The worker enters the answer.")
        if field["type"] in CONTAINERS:
            field["fields"] = self.fields(element)
            if field.get("read_only"):
                for inner, _, _ in walk(field["fields"]):
                    inner |= _fitted(inner | {"read_only": True})
        return _fitted(field)

    def choices(self, element: Element, key: str) -> Field:
        if element["type"] in ("acknowledge", "trigger"):
            return {"choices": ["OK"]}
        if not (name := element.get("itemset") or element.get("query")):
            raise LeftOut("It names no list of choices.")
        condition = element.get("choice_filter")
        if REFERENCE.fullmatch(name):
            kept = f"/..[{condition}]/{name[2:-1]}" if condition else ""
            return {"choices_from": name + kept}
        if not (choices := self.list_named(name)):
            raise LeftOut(omissions.OUTSIDE_FILE)
        rows = self.survey.get("choices", {}).get(name, [])
        if any(media_of(row).keys() & {"audio", "video"} for row in rows):
            cause = "Its choices' audio or video cannot be played."
            self.ledger.note(key, cause, unsupported=True)
        if condition:
            return {"choices": choices, "choice_filter": condition}
        return {"choices": [_without(choice, "attributes") for choice in choices]}

    def list_named(self, name: str) -> list[Choice]:
        rows = self.survey.get("choices", {}).get(name) or [
            _grouped(row)
            for row in self.survey["external_choices"]
            if name in (row.get("list_name"), row.get("list name")) and "name" in row
        ]
        return list(map(self.texts.choice, rows))


def _fitted(field: Field) -> Field:
    """Removes the parts that mean nothing for the field's type, such as a group's constraint."""
    return {part: value for part, value in field.items() if part in PARTS[field["type"]]} | (
        {"required": False} if field["type"] == "section" else {}
    )


def _without(choice: Choice, part: str) -> Choice:
    return {name: value for name, value in choice.items() if name != part}


def _grouped(row: dict[str, str]) -> dict[str, Any]:
    """Gathers the label columns of a row of external_choices, as pyxform does for choices."""
    columns = {name: name.partition("::") for name in row if name.startswith("label")}
    labels = {language or "default": row[name] for name, (_, _, language) in columns.items()}
    return {name: value for name, value in row.items() if name not in columns} | {"label": labels}
