"""A run with no board: the machine keeps real time for those who observe it."""

import math
from contextlib import closing
from dataclasses import replace
from time import perf_counter

from rotortwin.errors import BenchError
from rotortwin.hil.blocks import BLOCK_STEPS
from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import About, Result, Snapshot
from rotortwin.hil.pacing import LONG_STALL, STEP, Pacer, run_on_fine_loop
from rotortwin.hil.publisher import RunPublisher
from rotortwin.hil.run import RunOptions, describe
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import Score
from rotortwin.scoring.timing import Lateness

BLOCK = BLOCK_STEPS * STEP
_BLOCKS_CAUGHT_UP = 10
"""Through a longer stall, machine time stands still."""


def run_with_no_board(
    scenario: Scenario, options: RunOptions, phase: float | None = None
) -> Result:
    """Play a scenario in real time. Its outcome is `error`, since nothing is known of any board.

    With a `phase` it advances a `BLOCK` at a time, which costs a tenth as much and gives the same
    samples. Each block is due so many seconds after a multiple of `BLOCK`, on a clock that all runs
    share. No step then has a deadline, so its timing is as in lockstep.
    """
    info = describe(scenario, NO_BOARD, "realtime", scenario.choose_seed(options.seed))
    info = replace(info, about=About(machine_name=scenario.machine_name))
    publisher = RunPublisher(options.observers, scenario.zero, blocks=options.blocks)
    publisher.publish(info)
    reason = Reason(Code.NO_BOARD, "no board was attached, so nothing was scored.")
    with closing(Player(scenario, info.seed)) as player:
        player.start_vibration()
        if options.heat:
            player.start_heat()
        publisher.watch(player)
        run = _Run(scenario, options, player, publisher)
        try:
            run_on_fine_loop(run.in_steps()) if phase is None else run.in_blocks(phase)
        except BenchError as error:
            reason = Reason.of(error)
    publisher.emit_snapshot(last := run.snapshot())
    publisher.publish(
        result := Result(info, (reason,), timing=last.timing, hottest=player.hottest())
    )
    return result


class _Run:
    def __init__(
        self, scenario: Scenario, options: RunOptions, player: Player, publisher: RunPublisher
    ) -> None:
        self._scenario = scenario
        self._options = options
        self._player = player
        self._publisher = publisher
        self._lateness = Lateness()

    def snapshot(self) -> Snapshot:
        lateness, player = self._lateness, self._player
        timing = replace(
            lateness.timing(player.step), stalls=lateness.stalls, paused=lateness.paused
        )
        return self._publisher.snapshot(player, Score(), timing, LinkCounts())

    async def in_steps(self) -> None:
        scenario, player, check = self._scenario, self._player, self._options.check_stop
        # No board's buffer can overflow, so it keeps to the wall clock through short stalls.
        pacer = Pacer(scenario, self._lateness, check, self._tell_stall, LONG_STALL)
        with pacer.running():
            while player.step < scenario.steps:
                await pacer.wait_for(player.step)
                self._advance_to(player.step + 1)
                if self._publisher.wants_snapshot():
                    self._publisher.emit_snapshot(self.snapshot())

    def in_blocks(self, phase: float) -> None:
        steps, player = self._scenario.steps, self._player
        due = BLOCK * math.ceil((perf_counter() - phase) / BLOCK) + phase
        while player.step < steps:
            self._options.stop.wait(max(0.0, due - perf_counter()))
            self._options.check_stop()
            if (late := perf_counter() - due) > _BLOCKS_CAUGHT_UP * BLOCK:
                pause = late - late % BLOCK  # whole blocks, so that it keeps its phase
                due += pause
                self._lateness.stalls += 1
                self._lateness.paused += pause
                self._tell_stall(f"the host stalled for {1e3 * late:.0f} ms")
            self._advance_to(min(steps, player.step + BLOCK_STEPS))
            self._publisher.emit_snapshot(self.snapshot())
            due += BLOCK

    def _advance_to(self, step: int) -> None:
        player = self._player
        while player.step < step:
            has_more = self._options.steer and self._options.steer(player)
            player.advance(1 if has_more else step - player.step)
            self._publisher.follow(player)

    def _tell_stall(self, words: str) -> None:
        self._publisher.emit_event(self._player.step * STEP, "stall", words)
