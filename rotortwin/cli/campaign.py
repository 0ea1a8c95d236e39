"""`rotortwin campaign` and `rotortwin compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotortwin.cli.options import (
    Baud,
    CertificateNames,
    ClockName,
    DetectorPasswordFile,
    Host,
    OpcuaPort,
    Pki,
    Scheduler,
    Secure,
    Seed,
    Workers,
)
from rotortwin.cli.terminal import FAILED, PASSED, say, stop_on_signal

if TYPE_CHECKING:
    from rotortwin.campaign.tables import TextTable


def campaign(
    file: Annotated[Path, typer.Argument(help="A campaign file.")],
    board: Annotated[
        list[str], typer.Option(help="A virtual board, opcua, or each real board of a firmware.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The campaign's folder. One begun there goes on.")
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
        from rotortwin.campaign.tables import conclusions, remarks, tables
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
    for rows in tables(summary):
        _print(rows)
    say(*conclusions(summary), *remarks(summary), f"The campaign is kept in {out}")
    say(f"{summary['outcome'].upper()} {planned.name}", *(f"  {r}" for r in summary["reasons"]))
    raise typer.Exit(FAILED if summary["outcome"] == "fail" else PASSED)


def compare(
    old: Annotated[Path, typer.Argument(help="The folder of the old firmware's campaign.")],
    new: Annotated[Path, typer.Argument(help="That of the new firmware's.")],
) -> None:
    """Say whether new firmware is worse than old. Exits with 1 if it is."""
    from rotortwin.campaign.curve.changes import HEADER
    from rotortwin.campaign.folder import compare_folders
    from rotortwin.campaign.tables import TextTable, comparison

    found = compare_folders(old, new)
    if found.differences:
        _print(comparison(found.differences))
    for motor, rows in found.curves.rows.items():
        _print(TextTable(f"Trip times: {motor}", HEADER, rows))
    for study in found.left_out:
        say(f"Not compared, since only one campaign has it: {study}.")
    if found.spans_releases:
        say(
            "Release 0.1.0 simulated the machines otherwise. Run the old firmware again to be sure."
        )
    for which, (outcome, reasons) in zip(("old", "new"), found.outcomes, strict=True):
        say(f"The {which} campaign: {outcome.upper()}", *(f"  {reason}" for reason in reasons))
    if found.new_misconduct:
        say("WORSE, by breaking a rule that the old firmware kept:")
        say(*(f"  {each}" for each in found.new_misconduct))
    if worse := [each.what for each in found.differences if each.flagged]:
        say(f"WORSE beyond chance: {'; '.join(worse)}.")
    if found.curves.worse:
        say("WORSE, by its trip curve:", *(f"  {each}" for each in found.curves.worse))
    if worse or found.new_misconduct or found.curves.worse:
        raise typer.Exit(FAILED)
    hint = " A loss may take more runs to show." if found.differences else ""
    say(f"Not shown to be worse.{hint}")


def _print(rows: "TextTable") -> None:
    from rotortwin.cli.terminal import print_table

    say(rows.title)
    print_table(rows.header, rows.rows)
