"""Counters in memory that the web server's processes share.

They reach no disk, need no other service and cost a poll no round trip.
"""

import mmap


class Counters:
    """Shared with every process that is forked after it is made.

    It takes no lock and never grows, so a race or two keys in one slot can lose a count. Neither
    can add one, so nobody is refused for another's requests.
    """

    def __init__(self, slots: int = 2**20) -> None:
        self._slots = slots
        self.clear()

    def clear(self) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * self._slots)).cast("Q")

    def get(self, key: str) -> int:
        slot, tag = self._place(key)
        stored_tag, count = divmod(self._cells[slot], 2**32)
        return count if stored_tag == tag else 0

    def add(self, key: str) -> int:
        slot, tag = self._place(key)
        count = self.get(key) + 1
        self._cells[slot] = tag * 2**32 + count
        return count

    def _place(self, key: str) -> tuple[int, int]:
        """Python salts the hash of a text at start, and forked processes keep that salt."""
        rest, slot = divmod(hash(key), self._slots)
        return slot, rest % 2**32
