"""Turns a stored form into one that can be filled in, here and on a phone.

Each field with expressions gains `logic`: their trees, under the same names. Three marks may stand
beside them. With `kept`, the field's first value stays, as once() asks. With `drawn`, the value
comes from random() or uuid(), so the server takes the phone's word for it. With `growing`, a
repeat's count reads its own entries, to add one for as long as a condition holds.
"""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from crowdveil.core.problems import Code, Problem
from crowdveil.forms.choices import Choice, spelled_out
from crowdveil.forms.logic.entries import Entries
from crowdveil.forms.logic.errors import ExpressionError, UnsupportedError
from crowdveil.forms.logic.functions import FUNCTIONS
from crowdveil.forms.logic.lookups import with_lookups
from crowdveil.forms.logic.syntax import Tree, operations, parse
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import Placed, walk
from crowdveil.forms.types import TYPES

SHAPING = ("relevant", "calculation", "default_from", "repeat_count")  # others can depend on these
RULES = (*SHAPING, "required_if", "constraint", "choice_filter", "choices_from", "reset_by")
DRAWING = {"random", "uuid"}
MOMENTS = {"today": "date", "date": "date", "now": "datetime", "date-time": "datetime"}


@dataclass(frozen=True)
class Form:
    fields: list[Field]  # with their `logic`
    by_key: dict[str, Field]
    paths: dict[str, tuple[str, ...]]
    lists: dict[str, list[Choice]]
    numbers: set[str]  # the keys whose answers are numbers
    site_attributes: set[str]  # that its logic reads


def compile_form(fields: list[Field]) -> Form:
    fields = _copied(fields)
    placed = list(walk(fields))
    lists = {
        name: list(map(spelled_out, rows))
        for one in placed
        for name, rows in one.field.get("lists", {}).items()
    }
    paths = {f["key"]: tuple(one["key"] for one in (*within, f)) for f, within, _ in placed}
    by_key = {one.field["key"]: one.field for one in placed}
    form = Form(fields, by_key, paths, lists, set(), set())
    errors = {}
    for field, _, address in placed:
        for rule in RULES:
            try:
                if rule in field:
                    field.setdefault("logic", {})[rule] = _compile(form, rule, field[rule])
            except ExpressionError as error:
                errors[f"{address}.{rule}"] = str(error)
    if errors:
        raise Problem(Code.INVALID, errors=errors)
    for field, _, _ in placed:
        _mark(field, form)
    if errors := _circles(placed):
        raise Problem(Code.INVALID, errors=errors)
    _find_numbers(form)
    _rewrite_trees(form)
    return form


def _copied(fields: list[Field]) -> list[Field]:
    return [one | ({"fields": _copied(one["fields"])} if "fields" in one else {}) for one in fields]


def parse_rule(rule: str, source: str) -> Tree:
    tree = parse(source)
    if rule not in ("calculation", "default_from") and _uses(tree, DRAWING):
        raise UnsupportedError("Put random() or uuid() in a calculation, and refer to that here.")
    return tree


def _compile(form: Form, rule: str, source: str) -> Tree:
    tree = parse_rule(rule, source)
    for operation in operations(tree):
        match operation:
            case ["ref", key] if key not in form.by_key:
                raise ExpressionError(f"No question has the key {key}.")
            case ["items", name] if name not in form.lists:
                raise ExpressionError(f"No field has a list named {name} among its lists.")
            case ["site", name]:
                form.site_attributes.add(name)
    return tree


def _uses(tree: Tree, names: set[str]) -> bool:
    return any(operation[0] in names for operation in operations(tree))


def keys_read(tree: Tree) -> set[str]:
    """Finds the questions that an expression names, as ${key} or as ../key."""
    keys = set()
    for operation in operations(tree):
        match operation:
            case ["ref", key] | ["child", ["parent", _], key]:
                keys.add(key)
    return keys


def _circles(placed: list[Placed]) -> dict[str, str]:
    """Finds fields that depend on each other, and so could never settle."""
    by_key = {one.field["key"]: one for one in placed}
    needs = {}
    for key, one in by_key.items():
        needs[key] = {outer["key"] for outer in one.within[-1:]}
        logic = one.field.get("logic", {})
        for tree in map(logic.get, ["relevant"] if "growing" in logic else SHAPING):
            # These can read another entry of the same repeat, as a running total does.
            across = _uses(tree, {"indexed-repeat", "filter"})
            for other in keys_read(tree) & by_key.keys() - {key}:
                if not (across and set(one.repeats) & set(by_key[other].repeats)):
                    needs[key].add(other)
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = error.args[1]
        cause = f"These depend on each other in a circle: {' → '.join(circle[:20])}."
        return {by_key[circle[0]].address: cause}
    return {}


def _mark(field: Field, form: Form) -> None:
    logic = field.get("logic", {})
    calculation, default = logic.get("calculation"), logic.get("default_from")
    if _uses(calculation, DRAWING):
        logic["drawn"] = True
    if reads_itself(calculation, field["key"]) or _uses(default, {"now", "once", *DRAWING}):
        logic["kept"] = True
    if field["key"] in _sources(logic.get("repeat_count"), form):
        logic["growing"] = True


def _sources(tree: Tree, form: Form) -> set[str]:
    """Finds the questions that an expression reads, directly or through calculations."""
    found, waiting = set[str](), keys_read(tree)
    while waiting:
        found.add(key := waiting.pop())
        waiting |= keys_read(form.by_key.get(key, {}).get("logic", {}).get("calculation")) - found
    return found


def reads_itself(tree: Tree, key: str) -> bool:
    match tree:
        case ["once", _] | ["."] | ["current"]:
            return True
        case ["ref", other]:
            return other == key
        case [("parent" | "child" | "filter" | "indexed-repeat"), *_]:
            return False
        case [("regex" | "jr:choice-name"), text, _]:
            return reads_itself(text, key)
    return isinstance(tree, list) and any(reads_itself(part, key) for part in tree[1:])


def _rewrite_trees(form: Form) -> None:
    repeats = {key for key, field in form.by_key.items() if field["type"] == "repeat"}
    for key, field in form.by_key.items():
        logic, entries = field.get("logic", {}), Entries(form.paths, repeats, key)
        for rule in logic.keys() & set(RULES):
            if _uses(logic[rule], {"filter"}):
                logic[rule] = with_lookups(entries.in_predicates(logic[rule]))
        if "choices_from" in logic:
            logic["choices_from"] = entries.across(logic["choices_from"])


def _find_numbers(form: Form) -> None:
    for key, field in form.by_key.items():
        if TYPES[field["type"]].holds in ("number", "sound"):
            form.numbers.add(key)
    for key, field in form.by_key.items():
        if field["type"] == "calculation" and _is_number(field["logic"]["calculation"], form):
            form.numbers.add(key)


def moment_of(field: Field) -> str | None:
    """Says whether a calculation gives a `date` or a `datetime`, as a form's start and end do."""

    def kinds(tree: Tree) -> set[str | None]:
        match tree:
            case ["if", _, *results] | [("coalesce" | "once"), *results]:
                return {kind for result in results if result != "" for kind in kinds(result)}
        return {MOMENTS.get(tree[0]) if isinstance(tree, list) else None}

    found = kinds(parse(field["calculation"])) if field["type"] == "calculation" else set()
    return found.pop() if len(found) == 1 else None


def _is_number(tree: Tree, form: Form) -> bool:
    match tree:
        case ["ref", key] | ["indexed-repeat", ["ref", key], *_]:
            return key in form.numbers
        case ["if", _, *results] | [("coalesce" | "once"), *results]:
            results = [result for result in results if result != ""]
            return bool(results) and all(_is_number(result, form) for result in results)
        case [name, *_]:
            gives_number = name in FUNCTIONS and FUNCTIONS[name].gives_number
            return gives_number or name in ("position", "random")
    return isinstance(tree, float)
