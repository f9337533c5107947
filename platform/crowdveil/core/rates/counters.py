"""A storage for the `limits` library, in memory that the web server's processes share.

The library's own storage in memory counts for one process only, and grows with its keys.
"""

import mmap
from time import time

from limits.storage import Storage


class Counters(Storage):
    """Counts together with every process that is forked after it is made.

    It takes no lock and never grows, so a race or two keys in one slot can lose a count. Neither
    can add one, so nobody is refused for another's requests. Windows end at multiples of their
    length, so that all machines agree on them.
    """

    base_exceptions = OSError

    def __init__(self, slots: int = 2**20) -> None:
        super().__init__()
        self._slots = slots
        self.reset()

    def reset(self) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * self._slots)).cast("Q")  # a tag and a count
        self._ends = memoryview(mmap.mmap(-1, 4 * self._slots)).cast("I")

    def incr(self, key: str, expiry: int, amount: int = 1) -> int:
        slot, end = self._slot(key), (int(time()) // expiry + 1) * expiry
        count = self._count(key, end) + amount
        self._cells[slot], self._ends[slot] = _tag(key, end) * 2**32 + count, end
        return count

    def get(self, key: str) -> int:
        end = self.get_expiry(key)
        return self._count(key, end) if end > time() else 0

    def get_expiry(self, key: str) -> int:
        return self._ends[self._slot(key)]

    def clear(self, key: str) -> None:
        if self.get(key):
            self._cells[self._slot(key)] = 0

    def check(self) -> bool:
        return True

    def _count(self, key: str, end: int) -> int:
        tag, count = divmod(self._cells[self._slot(key)], 2**32)
        return count if tag == _tag(key, end) else 0

    def _slot(self, key: str) -> int:
        """Python salts the hash of a text at start, and forked processes keep that salt."""
        return hash(key) % self._slots


def _tag(key: str, end: int) -> int:
    """Tells a key's window from the others that use its slot."""
    return hash(f"{key}/{end}") % 2**32
