"""Reads a regular expression into a tree, for `patterns` to match.

["set", negated, ranges, categories]    one character
["all", ...]  ["any", ...]              a sequence, and alternatives
["repeat", tree, least, most]           `most` is null for no limit
["ahead", wanted, tree]                 a lookahead
["start"]  ["end"]  ["edge", wanted]    ^, $, and \\b or \\B
"""

import re
import sys
from typing import Any

from crowdveil.forms import limits
from crowdveil.forms.logic.errors import ExpressionError, UnsupportedError

Tree = list[Any]
Ranges = list[list[int]]

CLASSES = {
    "d": [[48, 57]],
    "w": [[48, 57], [65, 90], [95, 95], [97, 122]],
    "s": [[9, 13], [32, 32]],
}
NAMED_CLASSES = {
    "Alpha": [[65, 90], [97, 122]],
    "Alnum": [[48, 57], [65, 90], [97, 122]],
    "Digit": CLASSES["d"],
    "Lower": [[97, 122]],
    "Upper": [[65, 90]],
    "Space": CLASSES["s"],
    "Punct": [[33, 47], [58, 64], [91, 96], [123, 126]],
}
CONTROLS = {"t": 9, "n": 10, "f": 12, "r": 13}
CATEGORY = "L[lmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?"
COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def parse_pattern(source: str) -> Tree:
    if len(source) > limits.MAX_PATTERN:
        raise ExpressionError(f"A pattern has at most {limits.MAX_PATTERN:,} characters.")
    parser = PatternParser(source)
    tree = parser.alternatives(0)
    if parser.at < len(source):
        raise parser.mistake("a ) that closes nothing")
    return tree


class PatternParser:
    def __init__(self, source: str) -> None:
        self.source, self.at = source, 0
        self.any_case = False

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern, re.DOTALL).match(self.source, self.at):
            self.at = found.end()
        return found

    def mistake(self, what: str) -> ExpressionError:
        return ExpressionError(f"The pattern has {what}, near character {self.at + 1}.")

    def alternatives(self, depth: int) -> Tree:
        if depth > limits.MAX_PATTERN_DEPTH:
            raise self.mistake(f"more than {limits.MAX_PATTERN_DEPTH} levels of brackets")
        branches: list[Tree] = [["all"]]
        while self.source[self.at : self.at + 1] not in ("", ")"):
            if self.take(r"\|"):
                branches.append(["all"])
            elif self.take(r"\(\?i\)"):
                self.any_case = True
            else:
                branches[-1].append(self.repeated(self.atom(depth)))
        return ["any", *branches] if len(branches) > 1 else branches[0]

    def repeated(self, atom: Tree) -> Tree:
        least: int
        most: int | None
        if found := self.take(r"[*+?]"):
            least, most = COUNTS[found[0]]
        elif found := self.take(r"\{([0-9]+)(,([0-9]*))?\}"):
            least = int(found[1])
            most = int(found[3]) if found[3] else None if found[2] else least
        else:
            return atom
        if not least <= (least if most is None else most) <= limits.MAX_PATTERN_COUNT:
            raise self.mistake(f"a count that is backwards, or over {limits.MAX_PATTERN_COUNT:,}")
        self.take("[?+]")  # Greed does not change whether the whole text matches.
        return ["repeat", atom, least, most]

    def atom(self, depth: int) -> Tree:
        if self.take(r"\^|\\A"):
            return ["start"]
        if self.take(r"\$|\\[zZ]"):
            return ["end"]
        if found := self.take(r"\\([bB])"):
            return ["edge", found[1] == "b"]
        if self.take(r"\."):
            return ["set", True, [[10, 10], [13, 13]], []]
        if self.take(r"\("):
            return self.group(depth)
        if found := self.take(r"\[(\^?)"):
            return self.bracket(bool(found[1]))
        if self.take(r"[*+?]"):
            raise self.mistake("a count with nothing to repeat")
        return self.character_set(False, *self.member())

    def group(self, depth: int) -> Tree:
        ahead, any_case = self.take(r"\?([=!])"), self.any_case
        if not ahead and not self.take(r"\?:|\?<\w+>") and self.take(r"\?"):
            raise UnsupportedError("A pattern cannot look behind, or set flags other than (?i).")
        inner = self.alternatives(depth + 1)
        self.any_case = any_case
        if not self.take(r"\)"):
            raise self.mistake("a ( that is never closed")
        return ["ahead", ahead[1] == "=", inner] if ahead else inner

    def bracket(self, negated: bool) -> Tree:
        ranges: Ranges = []
        categories: list[str] = []
        while not ((ranges or categories) and self.take(r"\]")):
            if self.at == len(self.source):
                raise self.mistake("a [ that is never closed")
            if self.take("&&"):
                raise UnsupportedError("A pattern cannot use && in a class.")
            more, named = self.inner_class() or self.member()
            if len(more) == 1 and more[0][0] == more[0][1] and self.take(r"-(?=[^\]])(?!\\[dws])"):
                last = self.member()[0]
                if len(last) != 1 or last[0][0] < more[0][0]:
                    raise self.mistake("a range that is backwards")
                more = [[more[0][0], last[0][0]]]
            ranges += more
            categories += named
        return self.character_set(negated, ranges, categories)

    def inner_class(self) -> tuple[Ranges, list[str]] | None:
        """Reads a class inside another, as in [[:alpha:] ] or [[a-z][0-9]], like ODK Collect."""
        if found := self.take(rf"\[:({'|'.join(NAMED_CLASSES).lower()}):\]"):
            return NAMED_CLASSES[found[1].title()], []
        if self.take(r"\[(?=[^\[\]^][^\[\]]*\].*\])"):
            _, _, ranges, categories = self.bracket(negated=False)
            return ranges, categories
        return None

    def member(self) -> tuple[Ranges, list[str]]:
        """Reads one character, or one class such as \\d."""
        if found := self.take(r"\\([dwsDWS])"):
            ranges = CLASSES[found[1].lower()]
            return (_complement(ranges) if found[1].isupper() else ranges), []
        if found := self.take(rf"\\p\{{({CATEGORY})\}}"):
            return [], [found[1]]
        if found := self.take(rf"\\p\{{({'|'.join(NAMED_CLASSES)})\}}"):
            return NAMED_CLASSES[found[1]], []
        if found := self.take(r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})"):
            code = int(found[1] or found[2], 16)
        elif found := self.take(r"\\([tnfr])"):
            code = CONTROLS[found[1]]
        elif found := self.take(r"\\[0-9a-zA-Z]"):
            raise UnsupportedError(f"A pattern cannot use {found[0]}.")
        elif found := self.take(r"\\(.)|([^\\])"):
            code = ord(found[1] or found[2])
        else:
            raise self.mistake("a \\ with nothing after it")
        return [[code, code]], []

    def character_set(self, negated: bool, ranges: Ranges, categories: list[str]) -> Tree:
        if self.any_case:  # For A to Z only, as in ODK Collect.
            ranges = ranges + [
                [max(low, first) + shift, min(high, first + 25) + shift]
                for low, high in ranges
                for first, shift in ((65, 32), (97, -32))
                if low <= first + 25 and high >= first
            ]
        return ["set", negated, ranges, categories]


def _complement(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), sys.maxunicode]
    return [[start, end] for start, end in zip(starts, ends, strict=True)]
