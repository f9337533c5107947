"""Works out a form from the answers given: what is shown, what is calculated, and what is wrong.

The fields are visited in order. If an expression read one that comes later, they are visited again,
until nothing changes. The web app's `forms/filling.js` is this module's twin.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from crowdveil.forms import limits
from crowdveil.forms.choices import Choice, choices_of
from crowdveil.forms.compiling import Form
from crowdveil.forms.logic.evaluation import Run, Scope
from crowdveil.forms.logic.values import (
    Node,
    Value,
    members,
    scalar,
    to_boolean,
    to_integer,
    to_text,
    words,
)
from crowdveil.forms.parts import Fault, Field
from crowdveil.forms.structure import opened, walk
from crowdveil.forms.types import TYPES

STEPS_PER_FIELD = 5


@dataclass(eq=False, slots=True)
class Slot(Node):
    """One field's place in the filled form. A field in a repeat has one in each entry."""

    question: Field = field(default_factory=dict)
    path: str = ""  # such as shelves/2/price
    answer: Any = None
    fault: Fault | None = None


@dataclass
class Outcome:
    values: dict[str, Any] = field(default_factory=dict)  # of what is shown, with no blanks
    shown: list[Slot] = field(default_factory=list)
    faults: dict[str, Fault] = field(default_factory=dict)  # by path


def fill(form: Form, answers: Mapping[str, Any], now: str, site: Mapping[str, str]) -> Outcome:
    """`now` is on the campaign's clock, such as 2027-03-31T14:30:00. May raise TooComplexError."""
    return Filling(form, now, site).outcome(answers)


def is_blank(answer: Any) -> bool:
    return answer is None or answer == [] or (isinstance(answer, str) and not answer.strip())


def _row(choice: Choice) -> Node:
    """Makes the node by which expressions see a choice."""
    label = choice["label"]
    cells = {
        **choice.get("attributes", {}),
        "name": choice["name"],
        "label": label,
        "itextId": label,
    }
    row = Node()
    row.children = {name: Node(row, value) for name, value in cells.items()}
    return row


def _slots(fields: list[Field], parent: Node, prefix: str) -> dict[str, Node]:
    slots: dict[str, Node] = {}
    for question in fields:
        key = question["key"]
        slots[key] = slot = Slot(parent, visited=0, question=question, path=prefix + key)
        if question["type"] == "section":
            slot.children = _slots(question["fields"], slot, prefix)
        elif question["type"] == "repeat":
            slot.entries = []
    return slots


def _inside(parent: Node) -> Iterator[Slot]:
    return (child for child in parent.children.values() if isinstance(child, Slot))


class Filling:
    def __init__(self, form: Form, now: str, site: Mapping[str, str]) -> None:
        @cache
        def labels(key: str) -> dict[str, str]:
            return {one["name"]: one["label"] for one in reversed(choices_of(form.by_key[key]))}

        def label(key: str, answer: str) -> str:
            if "choices_from" in form.by_key[key]:
                return answer
            several = form.by_key[key]["type"] == "multiple_choice"
            names = words(answer) if several else [answer]
            return ", ".join(filter(None, map(labels(key).get, names)))

        self.form, self.changed = form, False
        root = Node()
        root.children = _slots(form.fields, root, "")
        rows = cache(lambda name: list(map(_row, form.lists[name])))
        self.run = Run(root, form.paths, rows, label, now, site)

    def outcome(self, answers: Mapping[str, Any]) -> Outcome:
        run = self.run
        while run.passes < limits.MAX_PASSES:
            run.passes += 1
            run.read_ahead = self.changed = False
            self.visit_all(run.root, answers)
            if not (run.read_ahead and self.changed):
                break
        outcome = Outcome()
        self.collect(run.root, outcome.values, outcome)
        outcome.faults |= _strays(self.form.fields, answers, "")
        return outcome

    def rule(self, slot: Slot, name: str, otherwise: Value = "") -> Value:
        tree = slot.question.get("logic", {}).get(name)
        return otherwise if tree is None else Scope(self.run, slot, slot).evaluate(tree)

    def visit_all(self, parent: Node, answers: Mapping[str, Any]) -> None:
        for slot in _inside(parent):
            self.run.spend(STEPS_PER_FIELD)
            before = slot.shown, slot.answer
            slot.visited, slot.shown = self.run.passes, True
            self.visit(slot, answers)
            is_drawn = "drawn" in slot.question.get("logic", {}) and self.run.passes > 1
            self.changed |= not is_drawn and before != (slot.shown, slot.answer)

    def visit(self, slot: Slot, answers: Mapping[str, Any]) -> None:
        question, kind = slot.question, TYPES[slot.question["type"]]
        logic, given = question.get("logic", {}), answers.get(question["key"])
        calculated = "calculation" in logic
        trusted = not (calculated or question.get("read_only")) or {"kept", "drawn"} & logic.keys()
        is_given = bool(trusted) and question["key"] in answers
        self.set(slot, given if is_given else question.get("default"))
        slot.shown = to_boolean(self.rule(slot, "relevant", True))
        if not slot.shown:
            self.set(slot, None)
        elif question["type"] == "section":
            self.visit_all(slot, answers)
        elif question["type"] == "repeat":
            self.visit_entries(slot, given)
        elif kind.from_logic and calculated and not ("drawn" in logic and slot.answer is not None):
            self.set(slot, kind.from_logic(scalar(self.rule(slot, "calculation"))))
        elif kind.from_logic and "default_from" in logic and not is_given:
            self.set(slot, kind.from_logic(scalar(self.rule(slot, "default_from"))))
        if (calculated or not is_given) and slot.entries is None:
            slot.fault = None  # No worker could fix it.

    def set(self, slot: Slot, answer: Any) -> None:
        kind = TYPES[slot.question["type"]]
        slot.answer, slot.value, slot.fault = None, "", None
        if not is_blank(answer):
            try:
                slot.answer = kind.read(slot.question, answer)
            except Fault as fault:
                slot.fault = fault
        if slot.answer is not None:
            slot.value = kind.to_logic(slot.answer)

    def visit_entries(self, repeat: Slot, given: Any) -> None:
        given = [] if given is None else given
        if not isinstance(given, list) or not all(isinstance(entry, dict) for entry in given):
            given, repeat.fault = [], Fault("Give a list of entries, each an object of answers.")
        count = max(0, to_integer(self.rule(repeat, "repeat_count", float(len(given)))))
        if "growing" in repeat.question.get("logic", {}):
            self.run.read_ahead = True  # Its count has read the entries of the pass before.
            if self.run.passes == 1:
                count = max(count, len(given))  # or each entry would take a pass
        if count > limits.MAX_ENTRIES:
            count = limits.MAX_ENTRIES
            repeat.fault = Fault(f"A repeat has at most {count} entries.", code="entries")
        entries = repeat.entries = (repeat.entries or [])[:count]
        for position in range(len(entries) + 1, count + 1):
            self.run.spend(sum(1 for _ in walk(repeat.question["fields"])))
            entry = Node(repeat.parent, position=position)
            entry.children = _slots(repeat.question["fields"], entry, f"{repeat.path}/{position}/")
            entries.append(entry)
        for place, entry in enumerate(entries):
            self.visit_all(entry, given[place] if place < len(given) else {})
        repeat.answer = count or None

    def collect(self, parent: Node, values: dict[str, Any], outcome: Outcome) -> None:
        for slot in _inside(parent):
            if not slot.shown:
                continue
            outcome.shown.append(slot)
            try:
                self.check(slot)
            except Fault as fault:
                outcome.faults[slot.path] = fault
            if slot.entries:
                rows: list[dict[str, Any]] = [{} for _ in slot.entries]
                values[slot.question["key"]] = rows
                for entry, row in zip(slot.entries, rows, strict=True):
                    self.collect(entry, row, outcome)
            elif slot.answer is not None:
                values[slot.question["key"]] = slot.answer
            self.collect(slot, values, outcome)

    def check(self, slot: Slot) -> None:
        question = slot.question
        if slot.fault:
            raise slot.fault
        if question["type"] == "calculation":
            return  # Nobody sees it, so nobody could put it right. ODK does not check one either.
        if slot.answer is None:
            if question.get("required") or to_boolean(self.rule(slot, "required_if")):
                what = "A photo" if question["type"] in ("photo", "photos") else "An answer"
                raise Fault(
                    question.get("required_message", f"{what} is required."), code="required"
                )
            return
        TYPES[question["type"]].check(question, slot.answer)
        if not self.is_offered(slot):
            raise Fault("This choice is not offered, given the other answers.", code="filtered")
        if not to_boolean(self.rule(slot, "constraint", True)):
            cause = question.get("constraint_message", "This answer is not allowed.")
            raise Fault(cause, code="constraint")

    def is_offered(self, slot: Slot) -> bool:
        logic = slot.question.get("logic", {})
        if "choices_from" not in logic and "choice_filter" not in logic:
            return True
        chosen = set(slot.answer if isinstance(slot.answer, list) else [slot.answer])
        if "choices_from" in logic:
            return chosen <= set(map(to_text, members(self.rule(slot, "choices_from"))))
        choices, passed = choices_of(slot.question), set()
        self.run.spend(len(choices) // 10)
        for position, choice in enumerate(choices, 1):
            if choice["name"] in chosen:
                scope = Scope(self.run, slot, _row(choice), position, len(choices))
                if to_boolean(scope.evaluate(logic["choice_filter"])):
                    passed.add(choice["name"])
        return chosen == passed


def _strays(fields: list[Field], answers: Mapping[str, Any], prefix: str) -> dict[str, Fault]:
    """Finds the answers to questions that the form does not have."""
    asked = {one["key"]: one for one in opened(fields) if TYPES[one["type"]].holds}
    faults = {}
    for key, answer in answers.items():
        if key not in asked:
            faults[prefix + key] = Fault("The form has no such field.", code="unknown")
        elif asked[key]["type"] == "repeat" and isinstance(answer, list):
            for position, entry in enumerate(answer[: limits.MAX_ENTRIES], 1):
                if isinstance(entry, dict):
                    faults |= _strays(asked[key]["fields"], entry, f"{prefix}{key}/{position}/")
    return faults
