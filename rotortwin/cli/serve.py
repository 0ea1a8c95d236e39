"""The commands for OPC UA: `serve` and `nodeset`."""

import secrets
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotortwin.cli.options import (
    Baud,
    CertificateNames,
    DetectorPasswordFile,
    Force,
    Host,
    HttpHost,
    HttpPort,
    OpcuaPort,
    PasswordFile,
    Pki,
    ScenarioSite,
    Secure,
)
from rotortwin.cli.terminal import say, stop_on_signal
from rotortwin.system.outputs import check_writable, written_aside

if TYPE_CHECKING:
    from rotortwin.service.launch import Services
    from rotortwin.service.messages import ServiceOptions

_SECRET_BYTES = 24


def serve(
    scenario: Annotated[
        str | None, typer.Argument(metavar="[SCENARIO]", help="Run first: a file or a name.")
    ] = None,
    machine: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]MACHINE",
            help="A file or a built-in name. Repeat it, with NAME=, for several machines. "
            "Default: the scenario's, or else induction-1.1kw.",
        ),
    ] = None,
    scenarios: Annotated[
        list[str] | None,
        typer.Option("--scenario", metavar="NAME=SCENARIO", help="What that machine runs first."),
    ] = None,
    board: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]BOARD", help="A board to score, as for `run`."),
    ] = None,
    site: ScenarioSite = None,
    baud: Baud = None,
    seed: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]SEED",
            help="With no name, it counts up over the machines. "
            "Default: the scenario's seed, or else a fresh one.",
        ),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Run the scenario over and over.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep a folder here for each run.")
    ] = None,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    http_port: HttpPort = 9840,
    http_host: HttpHost = None,
    password_file: PasswordFile = None,
    detector_password_file: DetectorPasswordFile = None,
    secure: Secure = False,
    pki: Pki = None,
    name: CertificateNames = None,
) -> None:
    """Run machines to watch and break, on a page or over OPC UA."""
    with stop_on_signal() as stop:
        from rotortwin.opcua.profile import DETECTOR_VARIABLE, read_password
        from rotortwin.service import serve as serving
        from rotortwin.service.detector import ServerSettings
        from rotortwin.service.plan import Arguments, plan_plant

        password = read_password(password_file)
        detector_password = read_password(detector_password_file, DETECTOR_VARIABLE)
        played = [*filter(None, [scenario]), *(scenarios or ())]
        configs = plan_plant(
            Arguments(machine or (), played, board or (), seed or (), baud, loop, out, site)
        )
        settings = ServerSettings(host, opcua_port, secure, pki, name or (), http_port=http_port)
        if any(config.is_sealed for config in configs.values()):
            options = settings.with_passwords(detector_password, password)
        else:
            options = settings.for_watching()
        options = options.with_operator(password, http_host)
        if any(config.can_be_changed for config in configs.values()):
            options = replace(options, secret=secrets.token_urlsafe(_SECRET_BYTES))
        serving.serve(configs, options, stop, lambda served: _announce(served, options, configs))


def _announce(served: "Services", options: "ServiceOptions", names: Collection[str]) -> None:
    from rotortwin.opcua.profile import DETECTOR, OPERATOR, VARIABLE
    from rotortwin.service.messages import LOOPBACK

    profile = options.profile
    say(f"OPC UA at {served.opcua_url}, page and /metrics at {served.http_url}")
    if options.secret:
        say(f"To break it by hand, open {served.http_url}/#secret={options.secret}")
    if options.secret and options.page_host not in LOOPBACK:
        say("The page is not encrypted, so whoever can watch the network can learn that secret.")
    if profile.secure:
        say(f"A client gets in once `rotortwin trust` has put its certificate in {profile.folder}")
    elif options.host not in LOOPBACK:
        say(f"Whoever can reach {options.host} can read the twin. --secure stops that.")
    if profile.password:
        control = f"{next(iter(names))}.Control" if len(names) == 1 else "each machine's Control"
        say(f"The user '{OPERATOR}' may call the methods of {control}.")
    else:
        say(f"OPC UA clients can only read, unless you set {VARIABLE} or give --password-file.")
    for name in served.board_urls:
        say(f"{name} is hidden, and waits for a client that logs in as '{DETECTOR}'.")


def nodeset(
    machine: Annotated[str, typer.Argument(metavar="MACHINE", help="A file or a built-in name.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The XML file.")],
    force: Force = False,
) -> None:
    """Write a machine's OPC UA address space as NodeSet2 XML."""
    check_writable(output, force)
    import asyncio

    from rotortwin.hil.observe import MachineInfo
    from rotortwin.opcua.nodeset import nodeset_xml
    from rotortwin.scenarios.compatible import compatible_scenarios
    from rotortwin.scenarios.machines import load_machine

    loaded = load_machine(machine)
    xml = asyncio.run(nodeset_xml(MachineInfo.of(loaded), compatible_scenarios(loaded)))
    with written_aside(output) as draft:
        draft.write_bytes(xml)
    say(f"Wrote {output}.")
