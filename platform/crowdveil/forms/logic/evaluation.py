"""Evaluates an expression's tree over a form's nodes."""

import math
import random
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from crowdveil.forms import limits
from crowdveil.forms.logic import patterns
from crowdveil.forms.logic.errors import TooComplexError
from crowdveil.forms.logic.functions import FUNCTIONS, spread
from crowdveil.forms.logic.syntax import Tree
from crowdveil.forms.logic.values import (
    Node,
    Scalar,
    Value,
    equal,
    members,
    to_boolean,
    to_integer,
    to_number,
    to_text,
    words,
)

Index = dict[Scalar, list[Node]]  # of a list's rows, by one column's text

CHARACTERS_PER_STEP = 20
COMPARISONS: dict[str, Callable[[Scalar, Scalar], bool]] = {
    "=": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": lambda left, right: to_number(left) < to_number(right),
    "<=": lambda left, right: to_number(left) <= to_number(right),
    ">": lambda left, right: to_number(left) > to_number(right),
    ">=": lambda left, right: to_number(left) >= to_number(right),
}


@dataclass
class Run:
    """What all the expressions share while one set of answers is worked out."""

    root: Node
    paths: Mapping[str, tuple[str, ...]]  # to each field, through its sections and repeats
    rows: Callable[[str], list[Node]]  # of a list, by its name
    choice_label: Callable[[str, str], str]  # by the question's key and the choice's name
    now: str
    site: Mapping[str, str] = field(default_factory=dict)
    indexes: dict[tuple[str, str], Index] = field(default_factory=dict)  # by list and column
    steps: int = 0
    passes: int = 0
    read_ahead: bool = False  # This pass read a node that it had not yet worked out.

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.MAX_STEPS:
            raise TooComplexError


@dataclass(slots=True)
class Scope:
    run: Run
    current: Node  # whose expression this is
    node: Node  # which `.` means
    position: int = 1
    size: int = 1

    def evaluate(self, tree: Tree) -> Value:
        if not isinstance(tree, list):
            return tree
        name, *arguments = tree
        self.run.spend(1)
        if name in COMPARISONS:
            left, right = (members(self.evaluate(side)) or [""] for side in arguments)
            self.run.spend(len(left) * len(right))
            return any(COMPARISONS[name](one, other) for one in left for other in right)
        if name in OPERATIONS:
            return OPERATIONS[name](self, *arguments)
        values = self.evaluate_all(arguments)
        call = FUNCTIONS[name].call
        return reduce(call, values) if name == "+" else call(*values)

    def evaluate_all(self, trees: Iterable[Tree]) -> list[Value]:
        """Evaluates a function's arguments, and counts their text against the limits."""
        values = [self.evaluate(tree) for tree in trees]
        self.spend_text(sum(len(one) for one in spread(*values) if isinstance(one, str)))
        return values

    def spend_text(self, characters: int) -> None:
        if characters > limits.MAX_STRING:
            raise TooComplexError
        self.run.spend(characters // CHARACTERS_PER_STEP)

    def nodes(self, tree: Tree) -> list[Node]:
        return value if isinstance(value := self.evaluate(tree), list) else []

    def children(self, parents: list[Node], name: str) -> list[Node]:
        """Finds the children that are shown. A repeat stands for all its entries."""
        found: list[Node] = []
        for parent in parents:
            for child in parent.children.values() if name == "*" else [parent.children.get(name)]:
                if child is None:
                    continue
                self.run.read_ahead |= child.visited < self.run.passes
                if child.shown:
                    found += [child] if child.entries is None else child.entries
            self.run.spend(len(parent.children) if name == "*" else 1)
        self.run.spend(len(found))
        return found

    def reference(self, key: str, entries: Mapping[str, int] | None = None) -> list[Node]:
        """Finds ${key}. In a repeat that both share, it is in this entry unless `entries` says."""
        path, entries = self.run.paths[key], entries or {}
        own, node = [], self.current
        while node.parent:
            own.append(node)
            node = node.parent
        nodes = [self.run.root]
        for depth, name in enumerate(path, 1):
            shared = own.pop() if own and depth < len(path) and name not in entries else None
            if shared and _is_child(shared, name):
                nodes = [shared]
                continue
            own, nodes = [], self.children(nodes, name)
            if name in entries:
                nodes = [entry for entry in nodes if entry.position == entries[name]]
        return nodes

    def parents(self, nodes: Tree) -> list[Node]:
        return list(dict.fromkeys(node.parent for node in self.nodes(nodes) if node.parent))

    def filter(self, nodes: Tree, predicate: Tree) -> list[Node]:
        return self.passing(self.nodes(nodes), predicate)

    def passing(self, nodes: list[Node], predicate: Tree) -> list[Node]:
        kept, scope = [], replace(self, size=len(nodes))
        for position, node in enumerate(nodes, 1):
            scope.node, scope.position = node, position
            verdict = scope.evaluate(predicate)
            if verdict == position if isinstance(verdict, float) else to_boolean(verdict):
                kept.append(node)
        return kept

    def lookup(self, name: str, column: str, wanted: Tree) -> list[Node]:
        rows, values = self.run.rows(name), members(self.evaluate(wanted)) or [""]
        if len(values) > 1 or not isinstance(values[0], str):  # A number equals many texts.
            self.run.spend(len(rows) * len(values))
            return [row for row in rows if any(equal(_cell(row, column), one) for one in values)]
        if (index := self.run.indexes.get((name, column))) is None:
            index = self.run.indexes[name, column] = {}
            for row in rows:
                index.setdefault(_cell(row, column), []).append(row)
        found = index.get(values[0], [])
        self.run.spend(len(found))
        return found

    def union(self, *parts: Tree) -> list[Node]:
        return list(dict.fromkeys(node for part in parts for node in self.nodes(part)))

    def indexed_repeat(self, target: Tree, *pairs: Tree) -> list[Node]:
        numbers = [to_integer(self.evaluate(number)) for number in pairs[1::2]]
        repeats = [repeat[1] for repeat in pairs[::2]]
        return self.reference(target[1], dict(zip(repeats, numbers, strict=True)))

    def position_of(self, nodes: Tree = None) -> float:
        if nodes is None:
            return float(self.position)
        return float(found[0].position) if (found := self.nodes(nodes)) else math.nan

    def coalesce(self, *options: Tree) -> Value:
        values = map(self.evaluate, options)
        return next((value for value in values if to_text(value) not in ("", "NaN")), "")

    def join(self, *arguments: Tree) -> str:
        separator, *values = self.evaluate_all(arguments)
        parts = spread(*values)
        self.spend_text(len(to_text(separator)) * len(parts))
        return to_text(separator).join(map(to_text, parts))

    def regex(self, text: Tree, pattern: Tree) -> bool:
        return patterns.matches(pattern, to_text(self.evaluate(text)), self.run.spend)

    def choice_name(self, choice: Tree, question: Tree) -> str:
        return self.run.choice_label(question[1], " ".join(words(self.evaluate(choice))))

    def new_id(self, length: Tree = None) -> str:
        if length is None:
            return str(uuid.uuid4())
        count = max(0, min(to_integer(self.evaluate(length)), 100))
        return "".join(random.choices("0123456789abcdef", k=count))


def _cell(row: Node, column: str) -> Scalar:
    return row.children[column].value if column in row.children else ""


def _is_child(node: Node, name: str) -> bool:
    """Tells whether a node is its parent's child of this name, or one of that child's entries."""
    child = node.parent.children.get(name) if node.parent else None
    entries = child.entries or [] if child else []
    return child is node or entries[node.position - 1 : node.position] == [node]


def _choose(scope: Scope, test: Tree, then: Tree, otherwise: Tree) -> Value:
    return scope.evaluate(then if to_boolean(scope.evaluate(test)) else otherwise)


def _once(scope: Scope, tree: Tree) -> Any:
    return scope.evaluate(tree) if scope.current.value == "" else scope.current.value


OPERATIONS: dict[str, Callable[..., Value]] = {
    "and": lambda scope, *tests: all(to_boolean(scope.evaluate(test)) for test in tests),
    "or": lambda scope, *tests: any(to_boolean(scope.evaluate(test)) for test in tests),
    "if": _choose,
    "once": _once,
    "coalesce": Scope.coalesce,
    ".": lambda scope: [scope.node],
    "current": lambda scope: [scope.current],
    "ref": Scope.reference,
    "child": lambda scope, nodes, name: scope.children(scope.nodes(nodes), name),
    "parent": Scope.parents,
    "filter": Scope.filter,
    "|": Scope.union,
    "items": lambda scope, name: scope.run.rows(name),
    "lookup": Scope.lookup,
    "indexed-repeat": Scope.indexed_repeat,
    "position": Scope.position_of,
    "last": lambda scope: float(scope.size),
    "join": Scope.join,
    "regex": Scope.regex,
    "jr:choice-name": Scope.choice_name,
    "today": lambda scope: scope.run.now[:10],
    "now": lambda scope: scope.run.now,
    "site": lambda scope, name: scope.run.site.get(name, ""),
    "random": lambda scope: random.random(),
    "uuid": Scope.new_id,
}
