"""`rotortwin datasheet`."""

from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.options import (
    Baud,
    CertificateNames,
    DetectorPasswordFile,
    Host,
    OpcuaPort,
    Pki,
    Secure,
    Seed,
    SiteName,
    Workers,
    quantity,
)
from rotortwin.cli.sheets import print_rows
from rotortwin.cli.terminal import FAILED, PASSED, say, stop_on_signal

_LONGEST_BUDGET = 30 * 86400


def datasheet(
    machine: Annotated[str, typer.Option(help="A file with a nameplate, or a built-in name.")],
    board: Annotated[str, typer.Option(help="A port, or any other board, as for `run`.")],
    budget: Annotated[str, typer.Option(help="The most time that it may take.")] = "10 min",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="An unfinished one there is continued.",
            show_default="a new one under runs/",
        ),
    ] = None,
    site: Annotated[
        SiteName, typer.Option(help="Of the faults and the healthy runs.")
    ] = SiteName.plant,
    load: Annotated[
        str | None, typer.Option(help="A motor's working range.", show_default="60..100 %")
    ] = None,
    speed: Annotated[
        str | None, typer.Option(help="A drive's working range.", show_default="30..100 %")
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(help="The time to identify a fault.", show_default="2 s, or two windows"),
    ] = None,
    commission: Annotated[
        str | None,
        typer.Option(help="The healthy time to learn from.", show_default="2 s, or over a window"),
    ] = None,
    seed: Seed = None,
    baud: Baud = None,
    workers: Workers = None,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    secure: Secure = False,
    pki: Pki = None,
    name: CertificateNames = None,
    detector_password_file: DetectorPasswordFile = None,
) -> None:
    """Measure a board on its own labels, and write one page."""
    with stop_on_signal() as stop:
        from rotortwin.datasheet import sheet
        from rotortwin.datasheet.campaign_text import Terms
        from rotortwin.datasheet.measure import PAGE, make_datasheet
        from rotortwin.scenarios.machines import anchored, load_machine
        from rotortwin.scenarios.site import site_named
        from rotortwin.service.detector import DetectorServer, ServerSettings
        from rotortwin.store.run_folder import new_folder_name
        from rotortwin.system.progress import progress_bars

        seconds = quantity("--budget", budget, "s", (10, _LONGEST_BUDGET))
        terms = Terms(
            anchored(machine),
            load_machine(machine),
            site_named(site),
            load,
            None if within is None else quantity("--within", within, "s"),
            None if commission is None else quantity("--commission", commission, "s", (0.1, 3600)),
            speed,
        )
        out = out or new_folder_name("datasheet")
        settings = ServerSettings(host, opcua_port, secure, pki, name or (), detector_password_file)
        with (
            DetectorServer(settings.for_a_client, stop, say) as server,
            progress_bars() as progress,
        ):
            figures = make_datasheet(
                terms,
                board,
                out,
                seconds,
                seed=seed,
                baud=baud,
                workers=workers,
                stop=stop,
                progress=progress,
                reach=server.reach,
            )
    tables = sheet.fault_table(figures), sheet.immunity_table(figures), sheet.cause_table(figures)
    for table in (table for table in tables if table.rows):
        print_rows(table)
    say(" ".join(sheet.source(figures)))
    say("False alarms: " + " ".join(sheet.false_alarms(figures)))
    say("Compute time: " + " ".join(sheet.compute_time(figures)), *sheet.warnings(figures))
    if figures["not_reached"]:
        say(f"The same command with --out {out} goes on from here.")
    say(f"Wrote {out / PAGE}")
    raise typer.Exit(FAILED if figures["reasons"] else PASSED)
