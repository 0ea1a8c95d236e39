"""`serve`: one run after another on one machine, steered by the operator, until it is stopped."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from rotortwin.bench import run_board
from rotortwin.boards.attach import BoardPlan
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.conclusion import never_begun
from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.no_board import run_with_no_board
from rotortwin.hil.observe import Block, Observer, Result, RunInfo, Snapshot, Update
from rotortwin.hil.pacing import STEP
from rotortwin.hil.run import RunOptions, describe, plan_run
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.report.past_runs import Filed
from rotortwin.scenarios.entries import TimelineEntry
from rotortwin.scenarios.heat import Heat
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.ranges import Range
from rotortwin.scenarios.scenario import Scenario, choose_seed
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.scoring.reasons import STOPPED, Reason
from rotortwin.service.messages import Command, Play, Played, Steerable, Switch
from rotortwin.service.scratch import fits
from rotortwin.twin.machine import MAX_DURATION, STEPS_PER_SECOND, Machine
from rotortwin.twin.motors import RUNNING, TEMPERATURE, temperature_of

FREE_RUN = "free-run"
COMMISSIONING = 2.0
MOST_CHANGES = 500
"""The truth and the score grow with each change of label, so a free run ends after so many."""
LONGEST_FREE_RUN = 7 * 24 * 3600 * STEPS_PER_SECOND
LONGEST_KEPT_RUN = 3600 * STEPS_PER_SECOND
"""For one with a folder. Its report reads all of it back, and meanwhile the machine stands."""
RETRY_PAUSES = (1.0, 60.0)
"""The shortest and the longest pause after a bench error. It doubles while runs keep failing."""

Tell = Callable[[Steerable | Played | Block | Filed], None]


def pause_after(pause: float, lasted: float) -> float:
    """Return the pause after a failure, from the one before and the seconds that went well."""
    return RETRY_PAUSES[0] if lasted > RETRY_PAUSES[1] else min(2 * pause, RETRY_PAUSES[1])


@dataclass(frozen=True)
class ServeConfig:
    machine: Machine
    scenario: Scenario | None = None
    """Played first. It must be on `machine`."""
    board: BoardPlan | None = None
    seed: int | None = None
    loop: bool = False
    """Play `scenario` again whenever it ends, rather than run free."""
    out: Path | None = None
    """Gets a folder for each run that has a board."""
    site: Site = PLANT
    """Of the free runs, and of the scenarios that an operator starts."""
    machine_name: str = ""
    scratch: Path | None = None
    """With no `out`, it gets a folder for each scenario's run, so that the page has a report."""

    @property
    def is_sealed(self) -> bool:
        """Its board is an OPC UA client, which must not learn the truth from the services."""
        return bool(self.board and self.board.board.is_client)

    @property
    def can_be_changed(self) -> bool:
        """A recording cannot, so the service need not get a copy of it to check orders against."""
        return not isinstance(self.machine, RecordedMachine)

    def describe(self, run: Steerable) -> RunInfo:
        """For a run that could not begin, perhaps because of its link faults."""
        board = self.board.board if self.board else NO_BOARD
        return describe(replace(run.scenario, link=()), board, "realtime", run.seed)


class ServeLoop:
    """`submit` may be called from any thread; all else belongs to the one that runs the clock."""

    def __init__(
        self, config: ServeConfig, stop: threading.Event, phase: float | None = None
    ) -> None:
        """With a `phase`, a run with no board advances in blocks. See `run_with_no_board`."""
        self._phase = phase
        self._has_begun = False
        self._config = config
        self._stop = stop
        self._plays: deque[Play] = deque()
        self._switches: deque[Switch] = deque(maxlen=1)
        self._on_purpose = False
        """The latest run was ended here, and not by a fault of the bench or the board."""
        self._looping = config.loop
        self._settings: dict[str, float] = {}
        self._heat: Heat | None = None
        """Of the latest run. The next free run begins at its temperature."""
        # Every free run is of one specimen.
        self._free_seed = choose_seed(config.seed)

    def submit(self, command: Command) -> None:
        if isinstance(command, Switch):
            self._switches.append(command)
        elif isinstance(command, Play):
            self._plays.append(command)

    def run(
        self, observers: Sequence[Observer], tell: Tell, first: int = 1, gives_up: bool = True
    ) -> None:
        """Run until stopped, numbering the runs from `first`.

        If it `gives_up`, it raises BenchError when the first run cannot begin.
        """
        pause = RETRY_PAUSES[0]
        for number in count(first):
            self._on_purpose = False
            tell(run := self.announce(number))
            result = self._play(run, observers, tell)
            self._has_begun |= bool(result.timing.steps)
            if self._stop.is_set():
                return
            if self._on_purpose or result.timing.steps == run.scenario.steps:
                pause = RETRY_PAUSES[0]
            elif gives_up and not self._has_begun:
                raise BenchError(result.reasons[-1])
            # A board that was unplugged may come back.
            elif self._stop.wait(pause := pause_after(pause, result.timing.steps * STEP)):
                return

    def announce(self, number: int) -> Steerable:
        """Choose the next run."""
        scenario = self._choose()
        return Steerable(number, scenario, scenario.choose_seed(self._config.seed))

    def _choose(self) -> Scenario:
        config = self._config
        # A recording cannot run on past its end.
        recorded = isinstance(config.machine, RecordedMachine)
        scenario = config.scenario if self._looping or recorded or not self._has_begun else None
        if self._switches:
            chosen, self._has_begun = self._switches.popleft().scenario, True
            # What the operator has stopped must not begin again when the free run is renewed.
            self._looping = config.loop and chosen is not None
            chosen = chosen and replace(chosen, site=config.site)
            for setting in config.machine.site_settings:  # nothing else can release a pin
                self._settings.pop(setting.name, None)
            self._settings.pop(RUNNING.name, None)  # a board learns nothing from a stopped motor
            scenario = chosen or (scenario if recorded else None)
        return scenario or self._free_run()

    def _free_run(self) -> Scenario:
        config, zero = self._config, Range(0, 0)
        settings = {name: Range(value, value) for name, value in self._settings.items()}
        commission = Range(COMMISSIONING, COMMISSIONING) if config.board else None
        entries = [TimelineEntry(FREE_RUN, zero, settings, commission)]
        free = Scenario(FREE_RUN, config.machine, MAX_DURATION, entries, seed=self._free_seed)
        heat = self._heat.winding() if self._heat and TEMPERATURE.name not in settings else None
        return replace(free, expect=(config.scenario or free).expect, site=config.site, heat=heat)

    def _play(self, steered: Steerable, observers: Sequence[Observer], tell: Tell) -> Result:
        plan = self._config.board
        scenario = replace(steered.scenario, machine_name=self._config.machine_name)
        options = RunOptions(
            seed=steered.seed,
            observers=[partial(_show, scenario.machine, observers)],
            stop=self._stop,
            steer=partial(self._steer, steered, tell),
            blocks=tell,
            # A scenario gives the samples that `simulate` gives, and so keeps its own heat.
            heat=not scenario.path,
        )
        if plan is None:
            return run_with_no_board(scenario, options, self._phase)
        try:
            info = plan_run(scenario, plan.board, options)
        except InputError as error:
            if not self._has_begun:
                raise
            # The operator has started a scenario that does not suit the board.
            result = never_begun(self._config.describe(steered), Reason.of(error))
            for observer in observers:
                observer(result.info)
                observer(result)
            return result
        # A client on this computer could read the folder's name.
        name = "sealed" if self._config.is_sealed else scenario.name
        out = self._config.out or self._scratch_for(scenario)
        folder = out and out / f"{steered.run:04}-{name}"
        result = run_board(scenario, plan, folder, options, info)
        if folder:
            tell(Filed.of(result, folder, is_temporary=not self._config.out))
        return result

    def _scratch_for(self, scenario: Scenario) -> Path | None:
        """The machine stands while a report is made, so runs that repeat get none unasked."""
        config = self._config
        repeats = self._looping or isinstance(config.machine, RecordedMachine)
        if config.scratch and not (repeats or config.is_sealed) and fits(config.scratch, scenario):
            return config.scratch
        return None

    def _steer(self, steered: Steerable, tell: Tell, player: Player) -> bool:
        """See `RunOptions.steer`. It does nothing slow: the service has checked the commands."""
        timeline, free = player.timeline, not steered.scenario.path
        try:
            player.make_changes()
        except InputError as clash:
            raise BenchError(f"the scenario cannot go on after a command: {clash}") from None
        if self._plays:
            tell(_carry_out(self._plays.popleft(), steered, player))
            if free:
                self._settings = dict(timeline.pins)
        self._heat = player.heat
        changes = len(player.truth.spans)
        longest = LONGEST_KEPT_RUN if self._config.out else LONGEST_FREE_RUN
        worn = changes > MOST_CHANGES or player.step > longest
        # It waits for a healthy moment, but not for ever. A new run would reset a trip unasked.
        is_calm = not (timeline.faults or timeline.contactor.is_tripped)
        renew = free and worn and (is_calm or changes > 2 * MOST_CHANGES)
        if renew or self._switches:
            self._on_purpose = True
            raise BenchError(STOPPED)
        return bool(self._plays)


def _show(machine: Machine, observers: Sequence[Observer], update: Update, /) -> None:
    """A served motor always has temperatures: the site's, unless they follow the losses."""
    if isinstance(update, Snapshot) and machine.thermal_channels and not update.temperatures:
        names = (channel.name for channel in machine.thermal_channels)
        update = replace(update, temperatures=dict.fromkeys(names, temperature_of(update.settings)))
    for observer in observers:
        observer(update)


def _carry_out(command: Play, steered: Steerable, player: Player) -> Played:
    timeline = player.timeline
    entry = replace(command.entry, at=player.step / STEPS_PER_SECOND)
    if command.run != steered.run:
        return Played(command.number, entry, "the run ended before the call reached it.")
    # simpy's clock stands at its last event, and an entry counts from there.
    timeline.env.process(replace(entry, at=entry.at - timeline.now).play(timeline))
    try:
        player.make_changes()
    except InputError as error:
        return Played(command.number, entry, str(error))
    steered.history.note(entry)
    return Played(command.number, entry)
