"""Carries a board's trips to the contactor, the scorer and the journal."""

from collections.abc import Iterator

from rotortwin.errors import BenchError
from rotortwin.hil.journal import ReceivedTrip
from rotortwin.hil.observe import RunInfo
from rotortwin.hil.publisher import RunPublisher
from rotortwin.hil.stream import SampleStream
from rotortwin.scenarios.player import Player
from rotortwin.scoring.labels import is_listed
from rotortwin.scoring.scorer import Scorer
from rotortwin.scoring.trips import Trip
from rotortwin.twin.machine import STEPS_PER_SECOND


class Protection:
    def __init__(
        self,
        info: RunInfo,
        player: Player,
        stream: SampleStream,
        scorer: Scorer,
        publisher: RunPublisher,
    ) -> None:
        assert info.identity
        self._board, self._player, self._stream = info.board, player, stream
        self._scorer, self._publisher = scorer, publisher
        self._timeline = player.timeline
        self._step = 0
        """The clock's. The player may be ahead of it, by the contactor's delay at most."""
        self._standing = ""
        """The label that still trips, of a board that says it only once."""
        labels = info.identity.labels
        self._never_said = [
            listed
            for listed in (*info.board.trips, *info.board.recloses)
            if not any(is_listed(label, [listed]) for label in labels)
        ]
        if info.board.trips and set(info.board.trips) <= set(self._never_said):
            raise BenchError(
                f"the board's file lets {', '.join(info.board.trips)} trip, but the board says "
                f"only {', '.join(labels)}."
            )

    @property
    def is_played_out(self) -> bool:
        timeline = self._timeline
        return not timeline.tests_to_come and timeline.contactor.has_stayed_open(self._step)

    def trip(self, time: float, doubt: float = 0.0, label: str = "") -> None:
        """A machine that stands is not tripped: there is nothing to cut."""
        timeline = self._timeline
        was_running = not timeline.is_stopped
        if was_running or timeline.contactor.is_tripped:
            timeline.contactor.trip(self._step)
        if was_running:
            latest, time = time + doubt, max(time, timeline.fed_since)
            trip = Trip(round(time, 9), round(max(0.0, latest - time), 9), label)
            self._publisher.journal.heard(ReceivedTrip(trip, self._stream.sent, self._scorer.now))
            score = self._scorer.trip(trip)
            self._publisher.emit_event(trip.time, "trip", score.finding, score.cause)

    def reclose(self) -> None:
        self._timeline.contactor.reclose(self._step)

    def hear(self, label: str, time: float, doubt: float) -> None:
        """Take any verdict, even one that earns nothing: the firmware acts on it all the same."""
        if not label:
            return
        trips, plain = is_listed(label, self._board.trips), self._board.plain
        self._standing = label if trips and plain and plain.on_change else ""
        if trips:
            self.trip(time, doubt, label)
        elif is_listed(label, self._board.recloses):
            self.reclose()

    def board_was_reset(self) -> None:
        self._standing = ""

    def after_steps(self, step: int) -> None:
        self._step = step
        if self._standing:
            self.trip(step / STEPS_PER_SECOND, label=self._standing)

    def notes(self) -> Iterator[str]:
        if self._never_said:
            yield f"The board's file lists {', '.join(self._never_said)}, which it never says."
        if not self._scorer.trips.scores:
            return
        machine = self._player.machine
        if machine.contactor_delay is None:
            yield "This machine has no contactor, so it played on after a trip, unscored."
        elif machine.thermal_channels and not self._player.hottest():
            yield "The temperature did not follow the losses. For the hottest winding, give 'heat'."
