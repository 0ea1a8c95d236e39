"""The messages of a subscription that the client has not acknowledged."""

from dataclasses import dataclass

from rotortwin.opcua.services import limits

_LAST_NUMBER = (1 << 32) - 1


@dataclass(slots=True)
class _Sent:
    message: bytes
    announced: bool
    """A keep-alive gave its number beforehand."""
    in_doubt: bool = False


class Retransmission:
    """The standard leaves it to a client to ask for what a broken link has swallowed.

    Many never do. So what was unacknowledged when the link broke is in doubt, and is sent again
    under its old number, unless the client's next requests show that it has arrived.
    """

    def __init__(self, budget: limits.Budget) -> None:
        self.next_number = 1
        self._budget = budget
        self._sent: dict[int, _Sent] = {}
        self._announced = self._awaits_return = False

    @property
    def numbers(self) -> list[int]:
        return list(self._sent)

    @property
    def has_doubts(self) -> bool:
        return any(sent.in_doubt for sent in self._sent.values())

    def announce(self) -> int:
        self._announced = True
        return self.next_number

    def keep(self, message: bytes) -> None:
        """The message has the next number."""
        self._sent[self.next_number] = _Sent(message, self._announced)
        self._budget.add(len(message))
        self.next_number, self._announced = self.next_number % _LAST_NUMBER + 1, False
        while len(self._sent) > (1 if self._budget.spent else limits.UNACKNOWLEDGED_MESSAGES):
            self.acknowledge(next(iter(self._sent)))

    def acknowledge(self, number: int) -> bool:
        if sent := self._sent.pop(number, None):
            self._budget.add(-len(sent.message))
        return sent is not None

    def republish(self, number: int) -> bytes | None:
        if self._awaits_return and 0 < number <= self.next_number + 1:
            self._awaits_return = False
            self._settle_before(number)
        if sent := self._sent.get(number):
            sent.in_doubt = False
        return sent.message if sent else None

    def _settle_before(self, number: int) -> None:
        """A client that returns asks first for the message after the last one that it has."""
        for each, sent in self._sent.items():
            # But node-opcua and asyncua take a keep-alive's number for that of a message received.
            skipped = each == number - 1 and sent.announced
            if each < number and not skipped:
                sent.in_doubt = False

    def doubt(self) -> None:
        self._awaits_return = True
        for sent in self._sent.values():
            sent.in_doubt = True

    def next_in_doubt(self) -> bytes | None:
        for sent in self._sent.values():
            if sent.in_doubt:
                sent.in_doubt = False
                return sent.message
        return None

    def move_to(self, budget: limits.Budget) -> None:
        size = sum(len(sent.message) for sent in self._sent.values())
        self._budget.add(-size)
        budget.add(size)
        self._budget = budget

    def clear(self) -> None:
        for number in self.numbers:
            self.acknowledge(number)
