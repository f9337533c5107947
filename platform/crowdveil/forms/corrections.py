"""Changes some of a reading's stored answers, by its form's rules."""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from crowdveil.core.problems import Code, Problem
from crowdveil.forms import limits
from crowdveil.forms.answers import PICTURED, with_photos, without_photos, work_out
from crowdveil.forms.compiling import Form
from crowdveil.forms.filling import Outcome, is_blank
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import opened
from crowdveil.forms.types import holds
from crowdveil.forms.wording import titles_of

UNKNOWN = "The form has no such question, or its answer is not one that a person gives."
HIDDEN = "This question is not asked, given the other answers."


class Answered(NamedTuple):
    path: str  # such as shelves/2/price
    title: str
    field: Field
    answer: Any


def is_correctable(field: Field) -> bool:
    """Leaves out what the phone photographed, measured or worked out."""
    automatic = "calculation" in field or field.get("read_only")
    return holds(field) not in ("", "entries", "sound", *PICTURED) and not automatic


def answered(fields: list[Field], answers: Mapping[str, Any]) -> Iterator[Answered]:
    """Yields every question with its answer or None, once for each entry of its repeat."""
    titles = titles_of(fields)

    def within(inner: list[Field], given: Any, prefix: str, entry: str) -> Iterator[Answered]:
        for field in opened(inner):
            key = field["key"]
            if holds(field) == "entries":
                for position, own in enumerate(given.get(key) or [], 1):
                    title = f"{entry}{titles[key]} {position}: "
                    yield from within(field["fields"], own, f"{prefix}{key}/{position}/", title)
            elif holds(field):
                yield Answered(prefix + key, entry + titles[key], field, given.get(key))

    return within(fields, answers, "", "")


def differences(
    fields: list[Field], before: Mapping[str, Any], after: Mapping[str, Any]
) -> dict[str, Answered]:
    """Gives, by path, what was there before wherever the answers now differ."""
    old, new = ({one.path: one for one in answered(fields, side)} for side in (before, after))
    blanks = {path: one._replace(answer=None) for path, one in (old | new).items()}
    old, new = blanks | old, blanks | new
    return {path: one for path, one in old.items() if one.answer != new[path].answer}


def with_changes(
    fields: list[Field], answers: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """Copies answers, and sets some by path. A repeat gains any entries that a path needs."""
    changed, errors, room = deepcopy(dict(answers)), {}, limits.MAX_ENTRIES
    for path, answer in changes.items():
        *steps, key = path.split("/")
        holder, asked = changed, {field["key"]: field for field in opened(fields)}
        while len(steps) >= 2 and asked.get(steps[0], {}).get("type") == "repeat":
            (repeat, number, *steps), position = steps, 0
            entries = holder.setdefault(repeat, [])
            if number.isdecimal() and len(number) < 6 and str(int(number)) == number:
                position = int(number)
            if not 0 < position <= len(entries) + room:
                asked = {}
                break
            room -= max(position - len(entries), 0)
            entries += ({} for _ in range(position - len(entries)))
            holder = entries[position - 1]
            asked = {field["key"]: field for field in opened(asked[repeat]["fields"])}
        if steps or key not in asked or not is_correctable(asked[key]):
            errors[f"answers.{path}"] = UNKNOWN
        else:
            holder[key] = answer
    if errors:
        raise Problem(Code.INVALID, errors=errors)
    return changed


def corrected(
    *,
    form: Form,
    answers: dict[str, Any],
    changes: Mapping[str, Any],
    photos: Collection[str],
    now: str,
    site: Mapping[str, str],
) -> dict[str, Any]:
    """Returns the answers to store, with their calculations and without any that are now hidden.

    The form may no longer work out as it did, since a site's attributes change and photos are
    deleted. So it is worked out with and without the changes, and only the difference counts.
    """

    def outcome(given: dict[str, Any]) -> Outcome:
        spelt_out = _with_blanks(form.fields, given)
        return work_out(form, with_photos(form.fields, spelt_out, "", set(photos), {}), now, site)

    before, after = outcome(answers), outcome(with_changes(form.fields, answers, changes))
    shown = {slot.path: slot.question for slot in after.shown}
    errors = {
        path: fault.cause
        for path, fault in after.faults.items()
        if path in changes or path not in before.faults
        if shown.get(path, {}).get("type") not in (*PICTURED, "sound_level")
    }
    hidden = (path for path in changes if path not in shown and not is_blank(changes[path]))
    if errors := errors | dict.fromkeys(hidden, HIDDEN):
        raise Problem(Code.INVALID, errors={f"answers.{path}": errors[path] for path in errors})
    return _merged(answers, *(without_photos(form, one.values) for one in (before, after)))


def _with_blanks(fields: list[Field], answers: Mapping[str, Any]) -> dict[str, Any]:
    """Says outright which questions have no answer, or their defaults would be taken."""
    whole = dict(answers)
    for field in opened(fields):
        if holds(field) == "entries" and field["key"] in whole:
            whole[field["key"]] = [
                _with_blanks(field["fields"], one) for one in whole[field["key"]]
            ]
        elif is_correctable(field):
            whole.setdefault(field["key"], None)
    return whole


def _merged(stored: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> Any:
    """Makes the same changes to `stored` as lead from `before` to `after`."""
    merged = {}
    for key in after | stored:
        own, old, new = stored.get(key), before.get(key), after.get(key)
        if old == new:
            new = own
        elif isinstance(new, list) and isinstance(new[0], dict):
            own, old = ([*(side or []), *[{}] * len(new)] for side in (own, old))
            new = list(map(_merged, own, old, new))
        if new is not None:
            merged[key] = new
    return merged
