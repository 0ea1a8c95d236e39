"""The commands that run a scenario: `run`, `demo` and `simulate`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.options import (
    Baud,
    CertificateNames,
    ClockName,
    DetectorPasswordFile,
    Force,
    Host,
    HttpPort,
    Junit,
    OpcuaPort,
    PasswordFile,
    Pki,
    ScenarioSite,
    Secure,
    Seed,
    clear_junit,
    names_in,
    quantity,
)
from rotortwin.cli.terminal import command_line, exit_code, say, stop_on_signal
from rotortwin.system.outputs import check_writable

DEMO_SCENARIO = "power-tour"
DEMO_BOARD = "builtin:power"


Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run folder. Default: a new one under runs/."),
]


def run(
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...", help="Files (.yaml, .py), or names of scenarios and suites."
        ),
    ],
    board: Annotated[
        str,
        typer.Option(
            help="A port, URL or board file, opcua, exec:COMMAND, python:FILE.py::NAME, "
            "or builtin:, native: or qemu:MODEL."
        ),
    ],
    machine: Annotated[
        str | None, typer.Option(help="A machine to run in place of the scenario's own.")
    ] = None,
    baud: Baud = None,
    clock: Annotated[
        ClockName, typer.Option(help="lockstep runs as fast as the board acknowledges.")
    ] = ClockName.realtime,
    seed: Seed = None,
    site: ScenarioSite = None,
    repeat: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=1000, help="Run N seeds. All of them must pass."),
    ] = 1,
    out: Out = None,
    junit: Junit = None,
    hello_timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds to wait for the board's answer to the hello.")
    ] = 5.0,
    ack_timeout: Annotated[
        float,
        typer.Option(min=0, help="Seconds to wait for the board in lockstep. 0 waits for ever."),
    ] = 5.0,
    serve: Annotated[bool, typer.Option("--serve", help="Serve OPC UA and /metrics.")] = False,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    http_port: HttpPort = 9840,
    secure: Secure = False,
    pki: Pki = None,
    name: CertificateNames = None,
    detector_password_file: DetectorPasswordFile = None,
    password_file: PasswordFile = None,
) -> None:
    """Test a board on scenarios, and score its verdicts."""
    clear_junit(junit)
    with stop_on_signal() as stop:
        from rotortwin.cli.running import run_all
        from rotortwin.hil.run import RunOptions
        from rotortwin.report.junit import write_junit
        from rotortwin.scenarios.scripts import load_scenarios
        from rotortwin.service.detector import ServerSettings

        options = RunOptions(clock.value, seed, hello_timeout, ack_timeout or math.inf, stop=stop)
        files, page = (detector_password_file, password_file), http_port if serve else None
        service = ServerSettings(host, opcua_port, secure, pki, name or (), *files, page)
        loaded = [scenario for each in scenarios for scenario in load_scenarios(each, machine)]
        loaded = [scenario.at_site(site) if site else scenario for scenario in loaded]
        results = run_all(loaded, board, baud, out, options, service, repeat)
        if junit:
            write_junit(results, junit)
    raise typer.Exit(exit_code(result.outcome for result in results))


def demo(
    seed: Seed = None,
    out: Out = None,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    http_port: HttpPort = 9840,
) -> None:
    """Watch a virtual board for 30 s.

    It runs in real time, with OPC UA, /metrics and the page on.
    """
    with stop_on_signal() as stop:
        from rotortwin.cli.running import run_all
        from rotortwin.hil.run import RunOptions
        from rotortwin.scenarios.scenario_file import load_scenario
        from rotortwin.service.detector import ServerSettings

        tour = load_scenario(DEMO_SCENARIO)
        # It gates nothing, and half a minute of health is nothing to watch.
        tour = replace(tour, expect=tour.expect.replaced({"control": False}))
        options = RunOptions(seed=seed, stop=stop)
        service = ServerSettings(host, opcua_port, http_port=http_port)
        (result,) = run_all([tour], DEMO_BOARD, None, out, options, service)
    ports = {"--opcua-port": (opcua_port, 4840), "--http-port": (http_port, 9840)}
    moved = [f"{option}={port}" for option, (port, usual) in ports.items() if port != usual]
    say(
        "",
        "Now break the motor yourself. Run this command, and open the link that it prints:",
        f"    {command_line('serve', '--board', DEMO_BOARD, *moved)}",
        "Inject winding_short or broken_bar on the page, and watch the board's verdict.",
    )
    raise typer.Exit(exit_code([result.outcome]))


def simulate(
    scenario: Annotated[str, typer.Argument(help="A file, or a built-in name.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv, .parquet or .mf4 file.")],
    channels: Annotated[
        str | None,
        typer.Option(help="Such as 'accel_v,speed'.", show_default="all but vibration and heat"),
    ] = None,
    rate: Annotated[
        str | None, typer.Option(help="Such as '12 kHz'.", show_default="the fastest channel's")
    ] = None,
    seed: Seed = None,
    site: ScenarioSite = None,
    force: Force = False,
) -> None:
    """Write a scenario's signals and labels, with no board."""
    from rotortwin.recordings.formats import check_output
    from rotortwin.scenarios.dry_run import dry_run
    from rotortwin.scenarios.scripts import load_one_scenario
    from rotortwin.scenarios.simulation import Columns, write_signals
    from rotortwin.system.progress import progress_bars

    loaded = load_one_scenario(scenario)
    loaded = loaded.at_site(site) if site else loaded
    seed = loaded.choose_seed(seed)
    hertz = quantity("--rate", rate, "Hz") if rate else None
    columns = Columns.of(loaded.machine, names_in(channels), hertz)
    dry_run(loaded)
    check_output(output)
    check_writable(output, force)
    with progress_bars() as on_progress:
        events = write_signals(loaded, seed, output, on_progress, columns)
    for event in events:
        say(f"{event.name} at {event.time:g} s: {event.detail}")
    say(f"Wrote {loaded.duration:g} s to {output}, with seed {seed}.")
