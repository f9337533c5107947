"""Settles which of a repeat's entries ${key} means, in the two places where that is not the usual.

It rewrites trees, so that neither the server's evaluator nor the phone's need know of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from crowdveil.forms.logic.syntax import Tree

Path = tuple[str, ...]  # of keys, through a field's sections and repeats

OVER_ENTRIES = ("sum", "min", "max", "count", "count-non-empty")  # if given one argument


@dataclass(frozen=True)
class Entries:
    paths: Mapping[str, Path]
    repeats: set[str]
    owner: str  # the key of the field whose rule this is

    def in_predicates(self, tree: Tree, tested: Path = ()) -> Tree:
        """As in ODK Collect, the age in ${people}[${age} < 18] is that of the entry being tested.

        That does not hold for a field inside the repeat, which means its own entry, nor for a
        total, as in ${people}[${age} = max(${age})].
        """
        match tree:
            case ["filter", nodes, predicate]:
                predicate = self.in_predicates(predicate, self.path_of(nodes))
                return ["filter", self.in_predicates(nodes, tested), predicate]
            case ["ref", key]:
                return self.seen_from(tested, key)
            case [("regex" | "jr:choice-name") as name, first, second]:
                return [name, self.in_predicates(first, tested), second]
            case ["indexed-repeat", *_]:
                tested = ()
            case [name, *_] if name == "join" or (name in OVER_ENTRIES and len(tree) == 2):
                tested = ()
        if not isinstance(tree, list):
            return tree
        name, *arguments = tree
        return [name, *(self.in_predicates(argument, tested) for argument in arguments)]

    def seen_from(self, tested: Path, key: str) -> Tree:
        path = self.paths[key]
        shared = [step for step in path if step in tested]
        entered = self.repeats.intersection(shared) - set(self.paths[self.owner][:-1])
        if key in self.repeats or not entered:
            return ["ref", key]
        tree: Tree = ["."]
        for _ in tested[len(shared) :]:
            tree = ["parent", tree]
        return _descend(tree, path[len(shared) :])

    def path_of(self, nodes: Tree) -> Path:
        match nodes:
            case ["ref", key]:
                return self.paths[key]
            case ["filter", inner, _]:
                return self.path_of(inner)
            case ["parent", inner]:
                return self.path_of(inner)[:-1]
            case ["child", inner, name] if outer := self.path_of(inner):
                return (*outer, name)
        return ()

    def across(self, nodes: Tree) -> Tree:
        """Makes a list of choices draw on every entry, also for a question in the same repeat."""
        match nodes:
            case ["ref", key] if repeats := [one for one in self.paths[key] if one in self.repeats]:
                path = self.paths[key]
                return _descend(["ref", repeats[-1]], path[path.index(repeats[-1]) + 1 :])
            case [("filter" | "parent" | "child") as name, inner, *rest]:
                return [name, self.across(inner), *rest]
        return nodes


def _descend(nodes: Tree, path: Path) -> Tree:
    for name in path:
        nodes = ["child", nodes, name]
    return nodes
