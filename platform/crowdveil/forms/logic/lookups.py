"""Turns a search of a list by one column into a look-up, which does not visit every row.

Forms look up many details in lists of thousands of villages or goods, and do so after each tap.
"""

from crowdveil.forms.logic.syntax import Tree, operations


def with_lookups(tree: Tree) -> Tree:
    """Writes instance('list')/root/item[column = wanted] as ["lookup", list, column, wanted]."""
    if not isinstance(tree, list):
        return tree
    if tree[0] == "regex":
        return ["regex", with_lookups(tree[1]), tree[2]]
    match tree := [tree[0], *map(with_lookups, tree[1:])]:
        case ["filter", ["items", name], ["and", first, *rest]] if not _counts_rows(tree):
            if found := _lookup(name, first):
                return ["filter", found, ["and", *rest]]
        case ["filter", ["items", name], test]:
            return _lookup(name, test) or tree
    return tree


def _lookup(name: str, test: Tree) -> Tree:
    match test:
        case ["=", ["child", ["."], column], wanted] | ["=", wanted, ["child", ["."], column]]:
            if column != "*" and ["."] not in operations(wanted) and not _counts_rows(wanted):
                return ["lookup", name, column, wanted]
    return None


def _counts_rows(tree: Tree) -> bool:
    return any(operation in (["position"], ["last"]) for operation in operations(tree))
