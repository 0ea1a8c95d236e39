"""The commands for a real machine: `monitor` and `commission`."""

from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.options import (
    Baud,
    CertificateNames,
    Host,
    HttpHost,
    HttpPort,
    OpcuaPort,
    PasswordFile,
    Pki,
    Secure,
    quantity,
)
from rotortwin.cli.terminal import say, stop_on_signal

Folder = Annotated[
    Path,
    typer.Argument(metavar="FOLDER", help="A folder for this machine's reference, log and alarms."),
]
_MARGINS = (0.0, 60.0)


def monitor(
    folder: Folder,
    board: Annotated[
        str, typer.Option(help="What sends the samples: a port, a URL, a board file or exec:...")
    ],
    detector: Annotated[
        str, typer.Option(help="A model's name or file, FILE.py::NAME, or any virtual board.")
    ],
    channel: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=SOURCE", help="Such as ia=ch1, or 'speed=1797 rpm'. Repeatable."
        ),
    ] = None,
    commission: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Take the folder's first reference at once."),
    ] = None,
    settle: Annotated[
        str, typer.Option(help="The time not judged after a start or a gap.")
    ] = "1 s",
    before: Annotated[str, typer.Option(help="The time saved before an alarm.")] = "5 s",
    after: Annotated[str, typer.Option(help="The time saved after an alarm begins.")] = "5 s",
    baud: Baud = None,
    timeout: Annotated[
        float, typer.Option(min=0.5, help="Seconds of silence after which the port is reopened.")
    ] = 5.0,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    http_port: HttpPort = 9840,
    http_host: HttpHost = None,
    password_file: PasswordFile = None,
    secure: Secure = False,
    pki: Pki = None,
    name: CertificateNames = None,
) -> None:
    """Judge a real machine live, from a board's own samples."""
    with stop_on_signal() as stop:
        from rotortwin.boards.attach import plan_board
        from rotortwin.monitor.alarms import Margins
        from rotortwin.monitor.channels import read_origins
        from rotortwin.monitor.detector import plan_detector
        from rotortwin.monitor.folder import MonitorFolder
        from rotortwin.monitor.monitor import MonitorConfig
        from rotortwin.opcua.profile import read_password
        from rotortwin.service.detector import ServerSettings
        from rotortwin.service.monitor import serve_monitor

        password = read_password(password_file)
        margins = {"--settle": settle, "--before": before, "--after": after}
        config = MonitorConfig(
            MonitorFolder(folder),
            plan_board(board, baud),
            plan_detector(detector),
            read_origins(channel or ()),
            Margins(*(quantity(option, text, "s", _MARGINS) for option, text in margins.items())),
            None if commission is None else _duration("--commission", commission),
            timeout,
        )
        settings = ServerSettings(host, opcua_port, secure, pki, name or (), http_port=http_port)
        serve_monitor(config, settings.for_watching().with_operator(password, http_host), stop)


def commission(
    folder: Folder,
    duration: Annotated[
        str, typer.Option(help="Run the machine through its usual loads in this time.")
    ] = "10 s",
) -> None:
    """Have a running monitor take a healthy reference."""
    from rotortwin.monitor import commissioning
    from rotortwin.monitor.folder import MonitorFolder
    from rotortwin.system.progress import progress_bars

    seconds = _duration("--duration", duration)
    with stop_on_signal() as stop, progress_bars() as bar:
        words = commissioning.commission(
            MonitorFolder(folder), seconds, lambda done: bar("Commissioning", done), stop
        )
    say(words)


def _duration(option: str, text: str) -> float:
    from rotortwin.hil.monitor_status import COMMISSIONING_SECONDS

    return quantity(option, text, "s", COMMISSIONING_SECONDS)
