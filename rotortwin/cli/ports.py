"""The commands that use a port with no scenario: `doctor`, `record` and `board`."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotortwin.cli.options import (
    Baud,
    CertificateNames,
    DetectorPasswordFile,
    Force,
    Host,
    OpcuaPort,
    Pki,
    Secure,
    quantity,
)
from rotortwin.cli.terminal import FAILED, say, stop_on_signal
from rotortwin.errors import BenchError, InputError
from rotortwin.system.outputs import check_writable

if TYPE_CHECKING:
    from rotortwin.boards.capture_file import CaptureFile

_GAPS_LISTED = 5


def doctor(
    board: Annotated[
        str | None, typer.Option(help="Any board that `run` takes. Default: list the ports.")
    ] = None,
    baud: Baud = None,
    seconds: Annotated[
        float, typer.Option(min=0.1, max=3600, help="How long to send samples for.")
    ] = 2.0,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds to wait for each answer of the board.")
    ] = 5.0,
    host: Host = "127.0.0.1",
    opcua_port: OpcuaPort = 4840,
    secure: Secure = False,
    pki: Pki = None,
    name: CertificateNames = None,
    detector_password_file: DetectorPasswordFile = None,
) -> None:
    """List the serial ports, or test the link to a board."""
    from rotortwin.hil.link.port_errors import port_lines

    def ports() -> list[str]:
        found = [f"  {line}" for line in port_lines()]
        none = "No serial port was found. Is the cable one for data, and the driver installed?"
        return ["Serial ports:", *found] if found else [none]

    if board is None:
        say(*ports())
        return

    from rotortwin.boards.attach import plan_board
    from rotortwin.boards.doctor import Doctor
    from rotortwin.hil.link.port_errors import PortMissing, second_reader
    from rotortwin.hil.pacing import run_on_fine_loop
    from rotortwin.service.detector import DetectorServer, ServerSettings

    def show(finding: str, value: str) -> None:
        say(f"{finding:<11} {value}")

    plan = plan_board(board, baud)
    settings = ServerSettings(host, opcua_port, secure, pki, name or (), detector_password_file)
    try:
        with (
            DetectorServer(settings.for_a_client, tell=say) as server,
            server.reach(plan, None).attach() as attached,
        ):
            visit = Doctor(attached, show, seconds, timeout)
            run_on_fine_loop(visit.test_link())
    except PortMissing as error:
        if "://" in plan.board.url:
            raise
        raise BenchError("\n".join([str(error), *ports()])) from None
    say(*visit.problems or ["The link is healthy."])
    if visit.problems:
        if reader := second_reader(plan.board.url):
            say(reader)
        raise typer.Exit(FAILED)


def record(
    board: Annotated[str, typer.Option(help="A port, a pyserial URL, a board file or exec:...")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    duration: Annotated[
        str | None, typer.Option(help="Such as '10 s'. Default: until Ctrl-C.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="The machine's true state, for a 'label' column.")
    ] = None,
    baud: Baud = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds of silence after which to give up.")
    ] = 5.0,
    force: Force = False,
) -> None:
    """Save the samples of a board's own ADC as a recording."""
    from rotortwin.boards.attach import plan_board
    from rotortwin.boards.recorder import Recorder
    from rotortwin.scoring.labels import LABEL_RULE, is_label
    from rotortwin.system.progress import progress_bars

    seconds = math.inf if duration is None else quantity("--duration", duration, "s")
    if label is not None and not is_label(label):
        raise InputError(f"{LABEL_RULE}, not {label!r}.")
    if output.suffix.lower() != ".csv":
        raise InputError(f"the output is CSV, so name it {output.with_suffix('.csv')}.")
    unbroken = output.with_name(f"{output.stem}-unbroken.csv")
    for path in (output, unbroken):
        check_writable(path, force)
    plan = plan_board(board, baud)

    problems = []
    with ExitStack() as stack:
        recorder = Recorder(output, seconds, label, timeout, tell=say)
        recorder.stop = stack.enter_context(stop_on_signal())
        if duration is None:
            say("Ctrl-C ends the recording, and keeps it.")
        else:
            bar = stack.enter_context(progress_bars())
            recorder.on_progress = lambda done: bar("Recording", min(1, done / seconds))
        try:
            asyncio.run(recorder.record(stack.enter_context(plan.attach())))
        except BenchError as error:
            problems.append(str(error))
    if saved := recorder.saved:
        say(f"Wrote {saved.samples} samples of {', '.join(saved.names)} to {output}.")
        if saved.clipped:
            say(f"Values clipped, at an end of the ADC's range: {saved.clipped}.")
        if saved.gaps:
            problems += _keep_the_longest(saved, output, unbroken)
    if problems:
        raise BenchError("\n".join(problems))


def _keep_the_longest(saved: "CaptureFile", output: Path, unbroken: Path) -> Iterator[str]:
    from rotortwin.boards.capture_file import copy_lines

    yield f"{output} cannot be played back whole, as it has marked gaps ({len(saved.gaps)}):"
    yield from (f"  at {gap.time:.4f} s {gap}" for gap in saved.gaps[:_GAPS_LISTED])
    try:
        copy_lines(output, saved.longest, unbroken)
    except OSError as error:
        yield f"cannot write {unbroken}: {error.strerror}."
    else:
        yield f"Its longest stretch, of {len(saved.longest)} samples, is in {unbroken}."
    yield "To lose none, raise the baud rate, or lower the board's rate."


def board(
    model: Annotated[str, typer.Argument(help="A shipped name, or a model file.")],
    port: Annotated[str, typer.Option(help="The port or pyserial URL that leads to the bench.")],
    baud: Annotated[int, typer.Option(min=1)] = 921_600,
) -> None:
    """Act as a board: serve a model on a port, until Ctrl-C."""
    with stop_on_signal() as stop:
        from rotortwin.boards.serving import serve_model
        from rotortwin.models.catalogue import load_model

        asyncio.run(serve_model(load_model(model), Path(model).stem, port, baud, stop, say))
