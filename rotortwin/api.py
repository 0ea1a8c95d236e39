"""The public Python interface. docs/reference/python.md shows its use; other modules may change."""

import asyncio
import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from rotortwin.bench import run_board
from rotortwin.boards.attach import plan_board
from rotortwin.boards.commands import RECLOSE, TRIP
from rotortwin.boards.python import detector, reference_to
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.dataset.reading import Dataset, load_dataset
from rotortwin.errors import BenchError, InputError
from rotortwin.files.units import in_unit, parse
from rotortwin.hil.observe import Clock, Result
from rotortwin.hil.run import ACK_TIMEOUT, HELLO_TIMEOUT, RunOptions, plan_run
from rotortwin.models.card import render_card
from rotortwin.models.catalogue import load_model
from rotortwin.models.model import Input
from rotortwin.models.windows import Sampling, play
from rotortwin.opcua.profile import DETECTOR_VARIABLE, VARIABLE
from rotortwin.scenarios import simulation
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.recording_file import read_recording
from rotortwin.scenarios.rig import Rig
from rotortwin.scenarios.scenario import MAX_SEED, Scenario
from rotortwin.scenarios.scripts import load_one_scenario as load_scenario
from rotortwin.scenarios.scripts import scenario
from rotortwin.scenarios.simulation import Signals
from rotortwin.scoring.reasons import Blame, Reason
from rotortwin.service.detector import DetectorServer, ServerSettings
from rotortwin.store.result_json import result_json
from rotortwin.store.run_folder import check_free
from rotortwin.store.stored_run import StoredRun
from rotortwin.twin.machine import (
    Channel,
    Fault,
    FaultKind,
    Machine,
    MachineEvent,
    Parameter,
    SensorFlaws,
    Twin,
)
from rotortwin.twin.stepped import SteppedTwin

__all__ = [
    "RECLOSE",
    "TRIP",
    "BenchError",
    "Blame",
    "Channel",
    "Dataset",
    "DetectorServer",
    "Fault",
    "FaultKind",
    "Input",
    "InputError",
    "Machine",
    "MachineEvent",
    "Parameter",
    "Reason",
    "Result",
    "Rig",
    "Sampling",
    "Scenario",
    "SensorFlaws",
    "Signals",
    "SteppedTwin",
    "Twin",
    "campaign",
    "detector",
    "in_unit",
    "load_dataset",
    "load_machine",
    "load_model",
    "load_scenario",
    "opcua_server",
    "play",
    "read_recording",
    "render_card",
    "rescore",
    "result_json",
    "run",
    "run_async",
    "scenario",
    "simulate",
]

_Board = str | Path | Callable[..., Any]
"""What `--board` takes, or a function or class with `@detector`."""


def simulate(
    scenario: Scenario | str | Path,
    *,
    seed: int | None = None,
    channels: Sequence[str] | None = None,
    rate: float | str | None = None,
) -> Signals:
    """Return a scenario's signals and labels, with no board. Extra channels must be named."""
    _check_options(seed)
    if isinstance(channels, str) or not all(isinstance(name, str) for name in channels or ()):
        raise InputError(f"channels is a list of names, such as ['ia'], not {channels!r:.60}.")
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    hertz = parse(rate, "Hz") if isinstance(rate, str) else rate
    columns = simulation.Columns.of(loaded.machine, channels, hertz)
    return simulation.simulate(loaded, loaded.choose_seed(seed), columns)


def opcua_server(
    *,
    host: str = "127.0.0.1",
    port: int = 4840,
    password: str | None = None,
    operator_password: str | None = None,
    secure: bool = False,
    pki: str | Path | None = None,
    names: Sequence[str] = (),
) -> DetectorServer:
    """Return a server for the board "opcua", whose client stays from one run to the next.

    Enter it by `with`, and give it to `run` or `campaign`. Its `url` is where the client connects.
    The passwords of the detector and the operator come from the environment by default.
    """
    if not (isinstance(port, Integral) and 0 <= port <= 65535):
        raise InputError(f"a port is a whole number from 0 to 65535, not {port!r}.")
    settings = ServerSettings(host, port, secure, None if pki is None else Path(pki), names)
    own = password or os.environ.get(DETECTOR_VARIABLE, "").strip()
    operators = operator_password or os.environ.get(VARIABLE, "").strip()
    return DetectorServer(partial(settings.with_passwords, own, operators or None))


def run(
    scenario: Scenario | str | Path,
    board: _Board,
    *,
    clock: Clock = "realtime",
    seed: int | None = None,
    baud: int | None = None,
    out: str | Path | None = None,
    stop: threading.Event | None = None,
    hello_timeout: float = HELLO_TIMEOUT,
    ack_timeout: float = ACK_TIMEOUT,
    server: DetectorServer | None = None,
) -> Result:
    """Test a board, as `rotortwin run` does. A run folder is kept only if `out` names one.

    Bad input raises InputError. A bench error during the run is the result's outcome, and so is
    an interruption by `stop`. An OPC UA client that never comes raises BenchError.
    """
    _check_options(seed, clock)
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    plan, folder = plan_board(_name_of(board), baud), None if out is None else Path(out)
    if folder:
        check_free(folder)
    options = RunOptions(
        clock, seed, hello_timeout, ack_timeout or math.inf, stop=stop or threading.Event()
    )
    info = plan_run(loaded, plan.board, options)
    with _given_or_own(server) as used:
        plan = used.reach(plan, loaded.machine, options.stop)
        watched = used.watched(options) if plan.board.is_client else options
        return run_board(loaded, plan, folder, watched, info)


async def run_async(scenario: Scenario | str | Path, board: _Board, **options: Any) -> Result:
    """As `run`, on a thread and a loop of its own. Cancelling it stops the run and its board."""
    stop = threading.Event()
    work = asyncio.ensure_future(asyncio.to_thread(run, scenario, board, stop=stop, **options))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.wait([work])
        raise


def rescore(folder: str | Path, expect: Mapping[str, object] | None = None) -> Result:
    """Score a stored run again. `expect` replaces keys of its own, as in {"within": "1 s"}."""
    return StoredRun(Path(folder)).rescore(expect or {})


def campaign(
    file: str | Path,
    board: _Board | Sequence[str],
    out: str | Path,
    *,
    clock: Clock = "lockstep",
    seed: int | None = None,
    baud: int | None = None,
    workers: int | None = None,
    server: DetectorServer | None = None,
) -> dict[str, Any]:
    """Run a campaign, as `rotortwin campaign` does, and return the content of `campaign.json`."""
    from rotortwin.campaign.folder import run_campaign  # its page's library is slow to import

    _check_options(seed, clock)
    boards = board if isinstance(board, list | tuple) else [board]
    planned, names = read_campaign(Path(file)), [_name_of(each) for each in boards]
    with _given_or_own(server) as used:
        return run_campaign(
            planned,
            names,
            Path(out),
            clock=clock,
            seed=seed,
            baud=baud,
            workers=workers,
            reach=used.reach,
        )


def _given_or_own(server: DetectorServer | None) -> AbstractContextManager[DetectorServer]:
    return nullcontext(server) if server else opcua_server()


def _name_of(board: object) -> str:
    return str(board) if isinstance(board, str | Path) else f"python:{reference_to(board)}"


def _check_options(seed: int | None, clock: str = "lockstep") -> None:
    if clock not in ("realtime", "lockstep"):
        raise InputError(f"the clock is 'realtime' or 'lockstep', not {clock!r}.")
    if seed is not None and not (isinstance(seed, Integral) and 0 <= seed <= MAX_SEED):
        raise InputError(f"a seed is a whole number from 0 to {MAX_SEED}, not {seed!r}.")
