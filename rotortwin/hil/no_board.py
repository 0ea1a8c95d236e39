"""A run with no board: the machine keeps real time for those who observe it."""

from rotortwin.errors import BenchError
from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.observe import Result, Snapshot
from rotortwin.hil.pacing import LONG_STALL, STEP, Pacer, run_on_fine_loop
from rotortwin.hil.publisher import RunPublisher
from rotortwin.hil.run import RunOptions, describe
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario import Scenario
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.score import Score
from rotortwin.scoring.timing import Lateness


def run_with_no_board(scenario: Scenario, options: RunOptions) -> Result:
    """Play a scenario in real time. Its outcome is `error`, since nothing is known of any board."""
    info = describe(scenario, NO_BOARD, "realtime", scenario.choose_seed(options.seed))
    publisher = RunPublisher(options.observers, scenario.zero, blocks=options.blocks)
    publisher.publish(info)
    player, lateness = Player(scenario, info.seed), Lateness()
    player.start_vibration()
    if options.heat:
        player.start_heat()
    publisher.watch(player)

    def snapshot() -> Snapshot:
        return publisher.snapshot(player, Score(), lateness.timing(player.step), LinkCounts())

    def tell_stall(words: str) -> None:
        publisher.emit_event(player.step * STEP, "stall", words)

    async def play() -> None:
        # No board's buffer can overflow, so it keeps to the wall clock through short stalls.
        pacer = Pacer(scenario, lateness, options.check_stop, tell_stall, LONG_STALL)
        with pacer.running():
            while player.step < scenario.steps:
                await pacer.wait_for(player.step)
                if options.steer:
                    options.steer(player)
                player.advance(1)
                publisher.follow(player)
                if publisher.wants_snapshot():
                    publisher.emit_snapshot(snapshot())

    reason = Reason(Code.NO_BOARD, "no board was attached, so nothing was scored.")
    try:
        run_on_fine_loop(play())
    except BenchError as error:
        reason = Reason.of(error)
    finally:
        player.close()
    publisher.emit_snapshot(last := snapshot())
    publisher.publish(
        result := Result(info, (reason,), timing=last.timing, hottest=player.hottest())
    )
    return result
