"""Reads an XLSForm, through pyxform, into our own fields."""

from dataclasses import dataclass
from typing import Any

from crowdveil.core.problems import Code, Problem
from crowdveil.forms.parts import Field
from crowdveil.forms.schema import clean_fields
from crowdveil.forms.structure import walk
from crowdveil.forms.xlsform.omissions import Omission

MOST_LISTED = 30


@dataclass(frozen=True)
class Imported:
    fields: list[Field]
    language: str  # of the texts that are not translations, or "" if the form does not say
    left_out: list[Omission]  # whole questions
    notes: list[Omission]  # what changed in the others

    def report(self) -> dict[str, Any]:
        return {
            "left_out": [omission.entry() for omission in self.left_out],
            "notes": [omission.entry() for omission in self.notes],
        }


class UnsupportedFormError(Problem):
    """The form imports only if the publisher agrees to leave parts of it out."""

    def __init__(self, omissions: list[Omission]) -> None:
        errors: dict[str, str] = {}
        for one in omissions:
            errors[f"row {one.row}"] = errors.get(f"row {one.row}", f"{one.key}:") + f" {one.why}"
        super().__init__(Code.INVALID, _listing("The form asks for what cannot be done", errors))
        self.errors = errors


def read_xlsform(data: bytes, *, skip_unsupported: bool = False) -> Imported:
    # Both stand on pyxform, which is slow to load.
    from crowdveil.forms.xlsform.converting import Converter
    from crowdveil.forms.xlsform.workbook import read_survey

    converter = Converter(read_survey(data))
    fields = converter.convert()
    left_out, notes = sorted(converter.ledger.left_out), sorted(converter.ledger.notes)
    if not skip_unsupported and (refused := [one for one in left_out + notes if one.unsupported]):
        raise UnsupportedFormError(sorted(refused))
    try:
        cleaned = clean_fields(fields)
    except Problem as problem:
        keys = {address: field["key"] for field, _, address in walk(fields)}
        errors = {}
        for address, cause in problem.errors.items():
            holder, _, part = (address, "", "") if address in keys else address.rpartition(".")
            key = keys.get(holder)
            where = f"row {converter.ledger.rows[key]}" if key else "form"
            errors[where] = f"{key}, {part}: {cause}" if key and part else cause
        raise Problem(
            Code.INVALID, _listing("The form has mistakes", errors), errors=errors
        ) from None
    return Imported(cleaned, converter.texts.language, left_out, notes)


def _listing(title: str, errors: dict[str, str]) -> str:
    lines = [f"{where}: {cause}" for where, cause in list(errors.items())[:MOST_LISTED]]
    more = [f"and {len(errors) - MOST_LISTED} more."] * (len(errors) > MOST_LISTED)
    return "\n".join([f"{title}:", *lines, *more])
