"""How much of what a user's loader has read went into its steps, and was not only read ahead."""

from bisect import bisect_left

_MOST_MARKS = 1000
_STARTING = 0.25
"""The share of the steps in which queues and shuffle buffers may still be filling."""
_MOST_SWING = 0.25
"""Of the bytes of the later steps. Reading that is less even gives no rate."""


class Consumption:
    """Of one epoch."""

    def __init__(self) -> None:
        self.steps = 0
        self._marks: list[tuple[int, int]] = []

    def note(self, steps: int, read_so_far: int) -> None:
        self.steps += steps
        if len(self._marks) == _MOST_MARKS:
            del self._marks[::2]
        self._marks.append((self.steps, read_so_far))

    def share(self) -> float | None:
        """At most this much. None unless the later steps read evenly.

        A loader that has started reads as much as it delivers, give or take the swing of its queue.
        """
        if len(later := self._later()) < 3:
            return None
        (first, before), (last, read) = later[0], later[-1]
        each = (read - before) / (last - first)
        held = [so_far - each * steps for steps, so_far in later]
        if (swing := max(held) - min(held)) >= _MOST_SWING * (read - before):
            return None
        return min(1, (each + swing / (last - first)) * last / read)

    def mostly_at_the_start(self) -> bool:
        return len(later := self._later()) >= 3 and 2 * later[0][1] > later[-1][1]

    def _later(self) -> list[tuple[int, int]]:
        return self._marks[bisect_left(self._marks, (_STARTING * self.steps, 0)) :]
