"""A scenario and a greeted board: samples go out, verdicts come back and are scored."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from rotortwin.errors import BenchError
from rotortwin.hil import floods
from rotortwin.hil.conclusion import new_scorer
from rotortwin.hil.journal import ReceivedVerdict
from rotortwin.hil.link.link import Link
from rotortwin.hil.link.messages import (
    Ack,
    Cost,
    Identity,
    Log,
    Message,
    Ready,
    Reclose,
    Start,
    Stop,
    Trip,
    VerdictMessage,
    unwrap,
)
from rotortwin.hil.link.negotiation import StreamConfig
from rotortwin.hil.link.plain_protocol import PlainReply
from rotortwin.hil.link_faults import LinkFaultPlayer
from rotortwin.hil.observe import RunInfo
from rotortwin.hil.outlook import Outlook
from rotortwin.hil.plain_verdicts import PlainVerdicts
from rotortwin.hil.protection import Protection
from rotortwin.hil.publisher import RunPublisher
from rotortwin.hil.starvation import Starvation
from rotortwin.hil.stream import SampleStream
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scoring.impairment import ImpairedSamples
from rotortwin.scoring.progress import LinkCounts, RunProgress, Violations
from rotortwin.scoring.reasons import UNFINISHED, Blame, Code, Reason
from rotortwin.scoring.timing import Lateness
from rotortwin.scoring.windows import Verdict
from rotortwin.twin.machine import STEPS_PER_SECOND, samples_before


class Arrived(NamedTuple):
    time: float
    paused: float = 0.0
    """See `Verdict.paused`."""


Arrival = Callable[[int], Arrived]
"""Returns the machine time at which a verdict arrives, given where its samples end."""

_USUAL_JITTER = 0.01
"""A board must have room for this many seconds of extra samples: USB bunches them as much."""


class Session:
    """A clock drives it. It never waits itself."""

    def __init__(
        self,
        scenario: Scenario,
        info: RunInfo,
        player: Player,
        link: Link,
        config: StreamConfig,
        publisher: RunPublisher,
        steer: Callable[[Player], bool] | None,
        starvation: Starvation,
    ) -> None:
        assert info.identity
        self.scenario = scenario
        self.player = player
        self.step = 0
        """The steps that have passed for the board. The player may have worked ahead of them."""
        self.link = link
        self.config = config
        self.steer = steer
        """See `RunOptions.steer`."""
        self.starvation = starvation
        self._is_timed = info.clock == "realtime"
        self._is_ours = info.board.is_ours
        self._journal = publisher.journal
        self._journal.chunk.format = config.format
        self.stream = SampleStream(config, player, link.protocol.encode_samples, self._journal.sent)
        self.total_samples = samples_before(scenario.steps, config.format.rate)
        self.scorer = new_scorer(info, player.truth, self.total_samples)
        self.grid = self.scorer.grid
        self.lateness = Lateness()
        self.host_error: Callable[[], Reason | None] = lambda: None
        """The clock's error, once that is certain to be given."""
        self._outlook = Outlook(info, self.scorer)
        self.violations = Violations()
        self.is_replaced = False
        """The board has come back with another identity."""
        self._faults = link.injector and LinkFaultPlayer(
            info, link, self.stream, publisher, self._impair
        )
        self._plain = info.board.plain and PlainVerdicts(info, link, self.scorer, self.lateness)
        self._protection = Protection(info, player, self.stream, self.scorer, publisher)
        # A link fault follows the clock step by step.
        self._longest_lead = 0 if self._faults else player.timeline.contactor.longest_lead
        self._exchange_from = 0
        """The first of the samples that were last sent."""
        self._identity = info.identity
        self._publisher = publisher
        self._gave_up_at: float | None = None
        self._latest: Verdict | None = None
        self._longest_compute: float | None = None
        self._costliest: Cost | None = None
        self._verdicts_kept = self._verdicts_dropped = 0
        self._resets = 0
        self._restarting = False

    @property
    def now(self) -> float:
        return self.step / STEPS_PER_SECOND

    @property
    def samples_taken(self) -> int:
        """Those that exist by now, and may be sent."""
        return samples_before(self.step, self.grid.rate)

    @property
    def next_due(self) -> int:
        """The end of the next window that the samples sent have not completed."""
        return self.grid.end(self.grid.count(self.stream.sent))

    def start_message(self) -> Start:
        return self.link.new_session(self.next_due, self.config.format.full_scales)

    def play(self, steps: int) -> None:
        """Let that many steps pass."""
        faults = self._faults if self.stream.sent < self.total_samples else None
        if faults:
            faults.before_steps(self.now, self.scorer.answers)
        self.step += steps
        while self.player.step < self.step:
            self._simulate(self.step - self.player.step)
        self.player.timeline.catch_up(self.step - 1)  # with a trip in steps that were worked ahead
        self._protection.after_steps(self.step)
        if self.scenario.ends_at_a_trip and self._protection.is_played_out:
            self._end_now()
        if faults:
            faults.after_steps(self.step)

    def work_ahead(self, most: int) -> None:
        """Simulate coming steps now, as far as nothing that a board says can change them.

        A block costs far less than its steps one by one, and the samples are the same.
        """
        timeline = self.player.timeline
        end = min(self.step + int(min(most, self._longest_lead)), self.scenario.steps)
        if self._is_timed and end > self.step:
            # Always one step, or a late frame would tell the board that the timeline is busy.
            self.player.make_changes()
            self._simulate(1 if timeline.watches else end - self.step)
        elif not timeline.watches and self.player.step < min(end, timeline.next_change):
            self._simulate(end - self.player.step)

    def _simulate(self, most: int) -> None:
        has_more = self.steer and self.steer(self.player)
        self.stream.advance(1 if has_more else most)
        self._publisher.follow(self.player)

    def _end_now(self) -> None:
        self.scenario = replace(self.scenario, duration=self.now, ends_at_a_trip=False)
        self.total_samples = samples_before(self.scenario.steps, self.grid.rate)
        self.scorer.answers.total = self.total_samples

    def send(self, up_to: int) -> None:
        self._exchange_from = self.stream.sent
        self.link.send_samples(frames := self.stream.frames(up_to))
        if self._faults:
            self._faults.after_sending(last=up_to == self.total_samples)
        if self._plain:
            self._plain.remember(frames, self.player.truth.spans[-1])

    def exchange_end(self, up_to: int) -> int:
        """Return where an exchange of lockstep ends that could go as far as `up_to`."""
        return min(up_to, self._faults.next_edge()) if self._faults else up_to

    def closing_steps(self) -> Iterator[list[bytes]]:
        """After the last sample: yield what to send at each step, while verdicts are awaited."""
        self.link.send(Stop())
        if self._plain:
            yield from self._plain.closing_steps()
            self._gave_up_at = self._plain.locked_up_at
        else:
            while self.scorer.owed(self.total_samples):
                yield []

    def catch_up(self, lateness: float) -> None:
        """Note the samples that follow a stall: they fill the line until it has caught up."""
        if lateness > _USUAL_JITTER:
            burst = math.ceil(lateness / (1 - self.config.line_share) * self.grid.rate)
            self._impair(ImpairedSamples("stall", self.stream.sent, self.samples_taken + burst))

    def handle(self, message: Message, arrival: Arrival) -> None:
        match message:
            case VerdictMessage():
                self._take_verdict(message, arrival)
            case PlainReply(label) if self._plain:
                self._count(
                    self._plain.verdict(label, self.stream.sent, *arrival(self.stream.sent))
                )
            case Trip(seen):
                self._take_trip(unwrap(seen, self.stream.sent), arrival)
            case Reclose():
                self._protection.reclose()
            case Log(text):
                self._publisher.board_log(self.now, text)
            case Cost(judging, receiving):
                most = self._costliest or message
                self._costliest = Cost(max(judging, most.judging), max(receiving, most.receiving))
            case Identity():
                self._restart(message)
            case Ready() | Ack():
                self._restarting = False

    def give_up(self) -> None:
        """Run out the timeline with no board, so that each verdict still due is missing."""
        self._gave_up_at = self.stream.sent / self.grid.rate - self.scenario.zero
        self.player.skip_to(self.scenario.steps)

    def tell_stall(self, words: str) -> None:
        self._publisher.emit_event(self.now, "stall", words)

    def check_for_a_hang(self) -> None:
        """A board that is silent at the end has hung, if its last verdict is missing."""
        answered = self._latest.end if self._latest else 0
        missing = self.grid.first_ending_from(answered) + 1 < self.grid.count(self.total_samples)
        if missing and self.link.protocol.acknowledges:
            self._gave_up_at = answered / self.grid.rate - self.scenario.zero

    def publish(self) -> None:
        """Let observers and the journal have what is due."""
        if self._publisher.wants_snapshot():
            self.emit_snapshot()
        if self._journal.is_due():
            self._journal.flush(self.player.truth, self.progress())

    def emit_snapshot(self) -> None:
        score, timing = self.scorer.score(only_open=True), self.lateness.timing(self.step)
        state = (self.player, score, timing, self._link_counts(), self._latest)
        reasons = self._outlook.reasons(score, self.progress(self.host_error()))
        snapshot = self._publisher.snapshot(*state, reasons)
        self._publisher.emit_snapshot(snapshot, self.scorer.closed_episodes)

    def finish(self) -> None:
        """Raise BenchError if a script or a reset has not put all of its test to the board."""
        timeline = self.player.timeline
        timeline.finish(self.scenario.steps)
        for place in timeline.unfinished.values():
            if not timeline.watches.verdicts:
                cause = f"{place}: the script still waits here. Lengthen 'duration'."
                raise BenchError(Reason(Code.UNTESTED, cause))
            timeline.complaints.append(f"{place}: the script waited for a verdict until the end.")
        if self._plain and self._plain.untested:
            raise BenchError(self._plain.untested)
        if self._faults and self._gave_up_at is None and (found := self._faults.check_resets()):
            if found.blame is Blame.BOARD:
                return self.violations.add(found.code, found)
            # Unlike other errors, this one has not cut the run short, so all of it is scored.
            self.scorer.advance(self.stream.sent, self.now + 2 * self.scenario.expect.deadline)
            raise BenchError(found)
        return None

    def progress(self, error: Reason | None = UNFINISHED) -> RunProgress:
        complaints = (Reason(Code.SCRIPT, text) for text in self.player.timeline.complaints)
        return RunProgress(
            samples_sent=self.stream.sent,
            total_samples=self.total_samples,
            now=self.scorer.now,
            timing=self.lateness.timing(self.step),
            link=self._link_counts(),
            violations=(*self.violations, *complaints),
            gave_up_at=self._gave_up_at,
            notes=tuple(self._notes()),
            error=error,
            starved=self._starved(),
            hottest=self.player.hottest(),
        )

    def _starved(self) -> float:
        """Lockstep waits for a starved board. A model of ours is late for no other reason."""
        if not self._is_timed:
            return 0.0
        is_late = self.scorer.answers.discarded.late or self._gave_up_at is not None
        at_least = self.scenario.expect.deadline if self._is_ours and is_late else 0.0
        return max(at_least, self.starvation.longest)

    def _notes(self) -> Iterator[str]:
        if self._plain:
            yield from self._plain.notes(finished=self.stream.sent == self.total_samples)
        elif count := self._verdicts_dropped:
            yield f"The board flooded the port: {count} more verdicts were dropped."
        if self._faults:
            yield from self._faults.notes()
        yield from self._protection.notes()
        yield from self._publisher.notes()
        yield from self.player.timeline.site.notes[
            len(self.scenario.own_site.notes) :
        ]  # a script's

    def _impair(self, samples: ImpairedSamples) -> None:
        self.scorer.impair(samples)
        self._journal.impair(samples)

    def _link_counts(self) -> LinkCounts:
        return replace(
            self.link.counts(),
            line_share=self.config.line_share,
            clipped_samples=self.stream.adc.clipped,
            resets=self._resets,
            longest_compute=self._longest_compute,
            most_instructions=self._costliest.judging if self._costliest else None,
            most_link_instructions=self._costliest.receiving if self._costliest else None,
        )

    def _take_verdict(self, message: VerdictMessage, arrival: Arrival) -> None:
        labels = self._identity.labels
        if message.label >= len(labels):
            self.violations.add(
                Code.PROTOCOL, f"A verdict named a label beyond the {len(labels)} declared."
            )
            return
        first = unwrap(message.first, self.stream.sent)
        time, paused = arrival(first + message.count)
        verdict = Verdict(
            first,
            first + message.count,
            labels[message.label],
            time + (self._faults.reply_delay if self._faults else 0.0),
            min(1.0, max(0.0, message.confidence)),
            message.severity if math.isfinite(message.severity) else None,
            paused,
        )
        self._count(verdict, message.compute_us)
        if self._faults and self._latest:
            self._faults.answered(self._latest)

    def _take_trip(self, seen: int, arrival: Arrival) -> None:
        sent, rate = self.stream.sent, self.grid.rate
        if seen > sent:
            self.violations.add(Code.PROTOCOL, "A TRIP named samples that had not been sent.")
        if self._is_timed:
            self._protection.trip(*arrival(min(seen, sent)))
        else:
            # A board's word places the trip within its exchange, but cannot make it timely.
            decided = min(max(seen, self._exchange_from), sent)
            self._protection.trip(decided / rate, (sent - decided) / rate)

    def _count(self, verdict: Verdict, compute_us: int = 0) -> None:
        self._protection.hear(verdict.label, min(verdict.arrival, self.now), verdict.paused)
        allowed = floods.most_verdicts(self.grid.count(self.stream.sent), self.now)
        if self._verdicts_kept > allowed and self._can_drop(verdict):
            self._verdicts_dropped += 1
            return
        self._verdicts_kept += 1
        self._journal.heard(ReceivedVerdict(verdict, self.stream.sent, self.scorer.now))
        if self.scorer.add(verdict, self.stream.sent):
            self.player.timeline.watches.hear(verdict.label)
            if self._latest is None or self._latest.label != verdict.label:
                self._publisher.emit_event(verdict.arrival, "verdict", verdict.label)
            self._latest = verdict
            if compute_us:
                self._longest_compute = max(self._longest_compute or 0, compute_us / 1e6)

    def _can_drop(self, verdict: Verdict) -> bool:
        """Return whether the outcome is the same without this verdict."""
        if self._plain:  # any word may be the wrong one that counts, so none is dropped unpunished
            self.violations.add(Code.PROTOCOL, "The board flooded the port with verdicts.")
            return True
        answers = self.scorer.answers
        flaw = answers.flaw(verdict, self.stream.sent)
        return bool(answers.discarded.impossible if flaw == "impossible" else flaw)

    def _restart(self, identity: Identity) -> None:
        """Greet a board again that has reset. What it missed meanwhile is its own loss."""
        if self._faults:
            self._faults.board_restarted()
        if identity != self._identity:
            self.is_replaced = True
            self.violations.add(
                Code.PROTOCOL, "The board reset, and came back with another identity."
            )
            return
        if self._resets > floods.most_resets(self.now):
            self.violations.add(Code.PROTOCOL, "The board kept resetting.")
        elif not self._restarting:
            self._restarting = True
            self._resets += 1
            self.link.board_was_reset()
            self._protection.board_was_reset()
            self.scorer.board_was_reset(self.now)
            self._journal.heard(ReceivedVerdict(None, self.stream.sent, self.now))
            self._publisher.emit_event(self.now, "reset", "the board has reset")
        self.link.send(self.start_message())
