"""`rotortwin campaign` and `rotortwin compare`."""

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
    OpcuaPort,
    Pki,
    Scheduler,
    Secure,
    Seed,
    Workers,
)
from rotortwin.cli.sheets import print_sheet
from rotortwin.cli.terminal import FAILED, PASSED, say, stop_on_signal


def campaign(
    file: Annotated[Path, typer.Argument(help="A campaign file.")],
    board: Annotated[
        list[str], typer.Option(help="A virtual board, opcua, or each real board of a firmware.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Its folder. An unfinished one is continued.")
    ],
    clock: ClockName = ClockName.lockstep,
    seed: Seed = None,
    baud: Baud = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    secure: Secure = False,
    pki: Pki = None,
    name: CertificateNames = None,
    detector_password_file: DetectorPasswordFile = None,
) -> None:
    """Find recall, limits, false alarms and trip times by many runs."""
    with stop_on_signal() as stop:
        from rotortwin.campaign.campaign_file import read_campaign
        from rotortwin.campaign.folder import run_campaign
        from rotortwin.campaign.sheet import campaign_sheet
        from rotortwin.service.detector import DetectorServer, ServerSettings
        from rotortwin.system.progress import progress_bars

        planned = read_campaign(file)
        settings = ServerSettings(host, opcua_port, secure, pki, name or (), detector_password_file)
        with (
            DetectorServer(settings.for_a_client, stop, say) as server,
            progress_bars() as progress,
        ):
            summary = run_campaign(
                planned,
                board,
                out,
                clock=clock.value,
                seed=seed,
                baud=baud,
                workers=workers,
                stop=stop,
                progress=progress,
                reach=server.reach,
            )
    print_sheet(campaign_sheet(summary), f"The campaign is kept in {out}")
    raise typer.Exit(FAILED if summary["outcome"] == "fail" else PASSED)


def compare(
    old: Annotated[Path, typer.Argument(help="The folder of the old firmware's campaign.")],
    new: Annotated[Path, typer.Argument(help="That of the new firmware's.")],
    out: Annotated[
        Path | None, typer.Option("--output", "--out", "-o", help="An HTML page to write too.")
    ] = None,
    force: Force = False,
) -> None:
    """Say whether new firmware is worse than old. Exits with 1 if it is."""
    from rotortwin.campaign.folder import compare_folders
    from rotortwin.campaign.sheet import comparison_sheet
    from rotortwin.report.html.sheet import write_sheet
    from rotortwin.system.outputs import check_writable

    if out:
        check_writable(out, force)
    sheet = comparison_sheet(compare_folders(old, new), (old, new))
    if out:
        write_sheet(sheet, out)
    print_sheet(sheet, *([f"Wrote {out}"] if out else []))
    raise typer.Exit(FAILED if sheet.reasons else PASSED)
