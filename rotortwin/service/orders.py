"""Passes the operator's orders to the run in the order that they came, once they are checked."""

import asyncio
import random
from collections.abc import Callable
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

from rotortwin.errors import InputError
from rotortwin.hil.observe import Event, Result, Snapshot, Update
from rotortwin.opcua.commands import NotNow
from rotortwin.scenarios.entries import DrawnEntry, read_entry
from rotortwin.scenarios.ranges import check_limits
from rotortwin.scenarios.scenario import Scenario
from rotortwin.service.messages import Play, Played, Steerable, Switch
from rotortwin.twin.machine import STEPS_PER_SECOND, Machine

CALL_TIMEOUT = 3.0
"""Seconds that an order waits for the run. Clients commonly give up on it after four or five."""
_WHERE = "the call"

Keys = dict[str, Any]
"""Of a timeline's entry."""


class Held(NamedTuple):
    """What holds when an order's turn comes."""

    settings: dict[str, float]
    severities: dict[str, float | None]
    is_tripped: bool

    @classmethod
    def at(cls, now: Snapshot, machine: Machine) -> "Held":
        """A setting of the site holds only once it is pinned."""
        site = {each.name for each in machine.site_settings}
        own = {name: value for name, value in now.settings.items() if name not in site}
        return cls({**own, **now.pins}, dict(now.severities), now.tripped)

    def note(self, entry: DrawnEntry) -> None:
        self.settings.update(entry.settings)
        self.severities.pop(entry.clear or "", None)
        if entry.inject:
            self.severities[entry.inject.label] = entry.inject.severity


@dataclass
class _Order:
    number: int
    keys: Callable[[Held], Keys | None]
    outcome: asyncio.Future[bool] = field(default_factory=asyncio.Future)

    def settle(self, outcome: bool | Exception) -> None:
        if self.outcome.done():
            return
        if isinstance(outcome, bool):
            self.outcome.set_result(outcome)
        else:
            self.outcome.set_exception(outcome)


class Orders:
    """Those that wait go together, or each would cost the 100 ms until the next snapshot."""

    def __init__(self, send: Callable[[Play | Switch], None]) -> None:
        self.run: Steerable | None = None
        self._send = send
        self._latest: Snapshot | None = None
        """While the run is stepping."""
        self._now = 0.0
        self._is_down = False
        """The latest run could not begin, so the next is not worth waiting for."""
        self._numbers = count()
        self._waiting: list[_Order] = []
        self._sent: dict[int, DrawnEntry] = {}
        """Those whose effect cannot be read yet, by number. Only a stall leaves any for later."""
        self._sent_to: Steerable | None = None
        self._answers: dict[int, Played] = {}
        self._news = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def take(self, message: Update | Steerable | Played) -> None:
        match message:
            case Steerable():
                self.run, self._latest, self._now = message, None, 0.0
            case Snapshot(time):
                self._latest, self._now, self._is_down = message, max(self._now, time), False
            case Event(time):
                self._now = max(self._now, time)
            case Result():
                self._latest, self._is_down = None, not message.timing.steps
            case Played(number, entry, refusal) if self.run:
                self._answers[number] = message
                if not refusal:
                    self.run.history.note(entry)
        self._news.set()

    async def switch(self, scenario: Scenario | None) -> None:
        self._waiting = []  # what comes later is for the next run
        async with self._one_at_a_time:
            before, self._latest = self.run, None
            self._send(Switch(scenario))
            # A board may be slower to start, and the switch is certain anyway.
            await self._wait_for(lambda: self.run is not before and self._latest is not None)

    async def outlast_commissioning(self) -> None:
        """Wait a little for its end, and hold no other order up meanwhile."""
        await self._wait_for(
            lambda: self._latest.unscored != "commissioning" if self._latest else self._is_down
        )
        self._running()

    async def play(self, keys: Callable[[Held], Keys | None]) -> bool:
        """Return whether there were any keys to play, once their effect can be read."""
        if not self._waiting:
            self._tasks.add(task := asyncio.create_task(self._take_turn(self._waiting)))
            task.add_done_callback(self._tasks.discard)
        self._waiting.append(order := _Order(next(self._numbers), keys))
        return await order.outcome

    async def _take_turn(self, orders: list[_Order]) -> None:
        async with self._one_at_a_time:
            await self._wait_for(lambda: bool(self._latest or self._is_down))  # it may be beginning
            if self._waiting is orders:
                self._waiting = []
            try:
                await self._play_all(orders)
            except Exception as error:
                for order in orders:
                    order.settle(error)

    def _running(self) -> tuple[Steerable, Snapshot]:
        if not (self.run and self._latest):
            raise NotNow("the machine is not running. See its Simulation.State.")
        return self.run, self._latest

    async def _play_all(self, orders: list[_Order]) -> None:
        run, latest = self._running()
        earlier = self._sent.items() if self._sent_to is run else ()
        self._sent = {n: entry for n, entry in earlier if not self._is_shown(run, n)}
        self._sent_to = run
        self._answers = {n: answer for n, answer in self._answers.items() if n in self._sent}
        held = Held.at(latest, run.scenario.machine)
        draft = replace(run, history=deepcopy(run.history))
        for number, entry in self._sent.items():
            held.note(entry)
            if number not in self._answers:
                draft.history.note(entry)
        now = max([self._now, *(each.at - run.scenario.zero for each in self._sent.values())])
        checked = await asyncio.to_thread(_check_all, draft, orders, held, now)
        for number, outcome in checked.items():
            if isinstance(outcome, DrawnEntry):
                self._sent[number] = outcome
                self._send(Play(run.run, number, outcome))

        def are_shown() -> bool:
            return all(self._is_shown(run, number) for number in self._sent)

        await self._wait_for(are_shown)
        stalled = TimeoutError("the run has stalled. It may take effect when that goes on.")
        for order in orders:
            outcome, answer = checked[order.number], self._answers.get(order.number)
            if isinstance(outcome, InputError):
                order.settle(outcome)
            elif answer and answer.refusal:
                order.settle(NotNow(answer.refusal))
            else:
                order.settle(outcome is not None if are_shown() else stalled)

    def _is_shown(self, run: Steerable, number: int) -> bool:
        """So that a client that reads next sees what its order has done."""
        if not (answer := self._answers.get(number)):
            return False
        now = self._latest if self.run is run else None
        return not now or now.time + run.scenario.zero > answer.entry.at

    async def _wait_for(self, holds: Callable[[], bool]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(CALL_TIMEOUT):
                while not holds():
                    self._news.clear()
                    await self._news.wait()


def _check_all(
    run: Steerable, orders: list[_Order], held: Held, now: float
) -> dict[int, DrawnEntry | InputError | None]:
    """Check each as if those before it had been played, as they will be: one in each step."""
    checked: dict[int, DrawnEntry | InputError | None] = {}
    for order in orders:
        try:
            keys = order.keys(held)
            checked[order.number] = entry = None if keys is None else _check(run, keys, now)
        except InputError as error:
            checked[order.number] = error
            continue
        if entry:
            run.history.note(entry)
            held.note(entry)
            now += 1 / STEPS_PER_SECOND
    return checked


def _check(run: Steerable, keys: Keys, now: float) -> DrawnEntry:
    scenario, at = run.scenario, {"at": f"{now + run.scenario.zero:.3f} s"}
    ranges = read_entry(
        at | keys, scenario.machine, scenario.duration, _WHERE, lambda _: nullcontext()
    )
    if (fault := ranges.inject) and fault.severity:
        kind = scenario.machine.fault_kind(fault.kind)
        if severity := scenario.own_site.severity_here(kind, scenario.machine):
            check_limits(fault.severity.low, fault.severity.high, severity)
    entry = ranges.draw(random.Random())
    try:
        run.history.check(scenario, run.seed, entry)
    except InputError as error:
        cause = str(error)
        own = cause.startswith(_WHERE)
        clash = f"the scenario could not go on after it: {cause}"
        raise NotNow(cause.removeprefix(f"{_WHERE}: ") if own else clash) from None
    return entry
