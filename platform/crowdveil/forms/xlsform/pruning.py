"""Takes out of a converted form the rules that cannot work here, and all that needs them."""

from collections.abc import Callable
from typing import Any

from crowdveil.forms.choices import Choice
from crowdveil.forms.compiling import RULES, keys_read, parse_rule
from crowdveil.forms.logic.errors import ExpressionError, UnsupportedError
from crowdveil.forms.logic.syntax import REFERENCE, Tree, operations
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import walk
from crowdveil.forms.types import CONTAINERS
from crowdveil.forms.xlsform import omissions
from crowdveil.forms.xlsform.omissions import Ledger, LeftOut
from crowdveil.forms.xlsform.texts import rewrite_texts

RULE_NAMES = {
    "relevant": "show-if condition",
    "required_if": "required-if condition",
    "default_from": "default",
    "choices_from": "list of choices",
    "reset_by": "trigger",
}


class Pruner:
    def __init__(self, ledger: Ledger, list_named: Callable[[str], list[Choice]]) -> None:
        self.ledger, self.list_named = ledger, list_named

    def prune(self, fields: list[Field]) -> None:
        while self.drop_dependent(fields):
            pass
        self.tidy(fields)

    def drop_dependent(self, fields: list[Field]) -> bool:
        """Tells whether it left out a field, which others may need in turn."""
        before = len(self.ledger.left_out)
        for field in list(fields):
            try:
                if field["type"] in CONTAINERS:
                    self.drop_dependent(field["fields"])
                if field["type"] == "repeat" and not field["fields"]:
                    raise LeftOut("All of its questions are left out.", unsupported=False)
                for rule in RULES:
                    if rule in field:
                        self.check_rule(field, rule)
            except LeftOut as cause:
                fields.remove(field)
                self.ledger.leave_out(field["key"], cause)
        return len(self.ledger.left_out) > before

    def check_rule(self, field: Field, rule: str) -> None:
        name = RULE_NAMES.get(rule, rule.replace("_", " "))
        try:
            self.require_possible(field, rule, name)
        except LeftOut as cause:
            if rule in ("calculation", "choices_from"):
                raise
            del field[rule]
            if rule == "choice_filter":
                field["choices"] = _first_of_each_name(field["choices"])
            why = f"Its {name} is left out. {cause.why}"
            self.ledger.note(field["key"], why, cause.unsupported)

    def require_possible(self, field: Field, rule: str, name: str) -> None:
        try:
            tree = parse_rule(rule, field[rule])
        except UnsupportedError as error:
            raise LeftOut(str(error)) from None
        except ExpressionError:
            return  # It is a mistake in the form, which the checks of every form will name.
        lists = [part[1] for part in operations(tree) if part[0] == "items"]
        steps = {part[2] for part in operations(tree) if part[0] == "child"} - {"*"}
        if lists or rule == "choice_filter":
            steps = set()  # These may be a list's columns.
        gone = self.ledger.gone() | {"instanceID", "instanceName"}
        if missing := sorted((keys_read(tree) | steps) & gone):
            raise LeftOut(f"It needs {missing[0]}, which is left out.", unsupported=False)
        if rule != "choice_filter" and (word := _bare_word(tree)):
            cause = f"In its {name}, {word} is always blank. Put it in quotes."
            self.ledger.note(field["key"], cause)
        elif unknown := sorted(steps - self.ledger.rows.keys()):
            cause = f"In its {name}, {unknown[0]} is always blank: no question has that name."
            self.ledger.note(field["key"], cause)
        for listed in lists:
            if listed not in field.get("lists", {}):
                if not (choices := self.list_named(listed)):
                    raise LeftOut(omissions.OUTSIDE_FILE)
                field.setdefault("lists", {})[listed] = choices

    def tidy(self, fields: list[Field]) -> None:
        """Takes ${key} out of the texts where that question is left out, and repeated lists too."""
        gone, listed = self.ledger.gone(), set[str]()
        for field, _, _ in walk(fields):
            rewrite_texts(field, REFERENCE, lambda found: "…" if found[1] in gone else found[0])
            lists = field.pop("lists", {})
            field["lists"] = {name: rows for name, rows in lists.items() if name not in listed}
            listed |= lists.keys()
            if "choices" in field and "choice_filter" not in field:
                if len(unique := _first_of_each_name(field["choices"])) < len(field["choices"]):
                    cause = "Of choices with the same name, the first is kept."
                    self.ledger.note(field["key"], cause)
                field["choices"] = unique


def _bare_word(tree: Tree) -> str | None:
    """Finds a word that was meant as text, such as the yes of `${open} = yes`."""
    match tree:
        case ["child", ["."], word]:
            return word
        case [("and" | "or" | "not" | "if" | "selected" | "=" | "!="), *arguments]:
            return next(filter(None, map(_bare_word, arguments)), None)
    return None


def _first_of_each_name(choices: list[Any]) -> list[Any]:
    first: dict[str, Any] = {}
    for choice in choices:
        first.setdefault(choice if isinstance(choice, str) else choice["name"], choice)
    return list(first.values())
