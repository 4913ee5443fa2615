"""Which of the bytes that the storage gave in an epoch count for which of its phases."""

from feedrate_api.records import Usage
from feedrate_runner.watching.consumption import Consumption
from feedrate_runner.watching.ledger import Bytes


class Credit:
    """Of one epoch. A `size` is of all that the epoch has read so far."""

    def __init__(self, most_steps: int | None) -> None:
        self.consumption = Consumption()
        self._most_steps = most_steps
        self._credited = self._ahead = 0

    def due(self, size: Bytes, counted: int, ahead: int, epoch_ends: bool) -> tuple[int, int]:
        """What the storage had to give for a phase's steps, and for later ones.

        `counted` and `ahead` are the driver's own count of those.
        """
        if not size.needed:
            return counted, ahead
        if counted and not size.matter(size.mapped):
            # The driver knows which of the bytes that were read went into its steps.
            if not size.read:
                return counted, ahead
            once = round(ahead * size.distinct / size.read)  # many workers may read one footer
            return max(counted, round((counted + ahead) * size.needed / size.read) - once), once
        credit = max(0, round(size.needed - self._unconsumed(size, epoch_ends)) - self._credited)
        return credit, max(0, round(size.needed) - self._credited - credit) - self._ahead

    def settle(self, size: Bytes, credit: int, ahead: int, usage: Usage) -> int:
        """Where read-ahead could not be seen file by file, the kernel's own count has it."""
        self._credited, self._ahead = self._credited + credit, self._ahead + ahead
        arrived = (usage.arrived_bytes or 0) - ahead
        return max(credit, arrived) if size.matter(size.unsure) else credit

    def may_be_too_high(self) -> bool:
        """Whether a loader that was cut short read most as it started, and gave no rate."""
        seen = self.consumption
        return seen.steps == self._most_steps and not seen.share() and seen.mostly_at_the_start()

    def _unconsumed(self, size: Bytes, epoch_ends: bool) -> float:
        """At least so many of this epoch's bytes. The kernel's read-ahead stays with the steps."""
        most = self._most_steps
        cut_short = most and (not epoch_ends or self.consumption.steps == most)
        if not cut_short or size.matter(size.mapped + size.unseen):  # whose bytes have no times
            return 0
        share = self.consumption.share()
        return max(0, size.distinct - share * size.read) if share else 0
