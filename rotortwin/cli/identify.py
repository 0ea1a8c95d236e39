"""`rotortwin identify`: fits an induction motor to a recording, or to its nameplate."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rotortwin.cli.options import Force, motor_on_mains, names_in, quantity
from rotortwin.cli.sheets import print_sheet
from rotortwin.errors import InputError
from rotortwin.system.outputs import check_writable

if TYPE_CHECKING:
    from rotortwin.recordings.machine import RecordingReader


def _ratio(of: str) -> Any:
    return typer.Option(min=0.3, max=15, help=f"From the catalogue, in multiples of rated {of}.")


def identify(
    machine: Annotated[str, typer.Argument(help="A machine file with a nameplate, or a built-in.")],
    out: Annotated[
        Path,
        typer.Option(
            "--output", "--out", "-o", help="The machine file to write. Plots go beside it."
        ),
    ],
    recording: Annotated[
        Path | None,
        typer.Argument(
            help="The healthy motor's ia, ib, ic, at best with va, vb, vc: a file of signals, or a "
            "scenario whose 'recording' picks and scales them."
        ),
    ] = None,
    rate: Annotated[
        str | None, typer.Option(help="Of a recording with no time column, such as '10 kHz'.")
    ] = None,
    channels: Annotated[
        str | None, typer.Option(help="Names or picks the columns, such as 'ia,ib,ic'.")
    ] = None,
    load: Annotated[
        str | None, typer.Option(help="The load during the recording, if known, such as '0 %'.")
    ] = None,
    voltage: Annotated[
        str | None,
        typer.Option(help="Between the lines before the start, if none was recorded."),
    ] = None,
    supply_impedance: Annotated[
        str | None,
        typer.Option(
            help="If no voltage was recorded: of each line, in ohms or as a share of the motor's "
            "rated impedance. '0 %' is a stiff supply."
        ),
    ] = None,
    temperature: Annotated[
        str | None,
        typer.Option(
            help="Of the motor at the switch-on, in °C, °F or K. A motor that has stood for hours "
            "has that of the air.",
            show_default="estimated from the nameplate's slip",
        ),
    ] = None,
    uncalibrated: Annotated[
        bool, typer.Option("--uncalibrated", help="The currents are in an unknown unit.")
    ] = False,
    starting_current: Annotated[float | None, _ratio("current")] = None,
    starting_torque: Annotated[float | None, _ratio("torque")] = None,
    breakdown_torque: Annotated[float | None, _ratio("torque")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the search.")] = 0,
    force: Force = False,
) -> None:
    """Fit an induction motor to a recording or a nameplate."""
    from rotortwin.files.document import Document
    from rotortwin.identify import fit as fitting
    from rotortwin.identify.comparison import compare, fitted_motor
    from rotortwin.identify.measurement import excerpt
    from rotortwin.identify.page import write_fit_page
    from rotortwin.identify.results import write_machine_file
    from rotortwin.identify.sheet import Request, fit_sheet
    from rotortwin.identify.slots import with_bars
    from rotortwin.identify.unknowns import Known
    from rotortwin.scenarios.machines import find_machine
    from rotortwin.system.progress import progress_bars

    guess = motor_on_mains(machine)
    original = Document(find_machine(machine)).data
    page = _check_outputs(out, force)
    of_a_recording = {
        "--rate": rate,
        "--channels": channels,
        "--load": load,
        "--voltage": voltage,
        "--supply-impedance": supply_impedance,
        "--temperature": temperature,
        "--uncalibrated": uncalibrated,
    }
    if recording is None and (given := [name for name, value in of_a_recording.items() if value]):
        raise InputError(f"{given[0]} describes a recording, but none was given.")
    rated = guess.nameplate.voltage
    known = Known(
        _given("--load", load, "%", 0, 1.5),
        _given("--voltage", voltage, "V", 0.7 * rated, 1.25 * rated),
        uncalibrated,
        starting_current,
        starting_torque,
        breakdown_torque,
        _impedance(supply_impedance, rated / (math.sqrt(3) * guess.nameplate.current)),
        _celsius(temperature),
    )
    hertz = _given("--rate", rate, "Hz", 1, 1e9)
    reader = _open(recording, hertz, names_in(channels), uncalibrated) if recording else None

    try:
        signals = excerpt(reader) if reader else None
        with progress_bars() as on_progress:
            fit = fitting.identify(guess, signals, known, seed, on_progress)
        comparison = compare(fitted_motor(guess, fit, original), fit)
    except InputError as error:
        raise InputError(f"{recording or machine}: {error}") from None

    original, fit = with_bars(guess, original, fit)
    options = {
        **of_a_recording,
        "--starting-current": starting_current,
        "--starting-torque": starting_torque,
        "--breakdown-torque": breakdown_torque,
        "--seed": str(seed),
    }
    stated = {name: value for name, value in options.items() if value}
    sheet = fit_sheet(Request(machine, guess, recording, signals, stated, out), fit, comparison)
    write_machine_file(original, fit, out)
    write_fit_page(sheet, fit, comparison, page)
    print_sheet(sheet, f"Wrote {out} and {page}.")


def _open(
    path: Path, rate: float | None, channels: list[str] | None, uncalibrated: bool
) -> "RecordingReader":
    from rotortwin.files.document import Document, Section
    from rotortwin.models.recordings import is_scenario_file
    from rotortwin.recordings.reader import open_recording
    from rotortwin.scenarios.recording_file import RecordingSection, layout_of

    class Keys(Section):
        recording: RecordingSection

    if not is_scenario_file(path):
        return open_recording(path, layout_of(rate, channels), uncalibrated)
    if rate or channels:
        raise InputError(f"give the rate and the channels in {path}, not as options.")
    document = Document(path)
    document.data = {key: value for key, value in document.data.items() if key == "recording"}
    section = document.read(Keys).recording
    return open_recording(path.parent / section.file, section, uncalibrated)


def _check_outputs(out: Path, force: bool) -> Path:
    """Return the path of the plots, before any time is spent."""
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(
            f"the output is a machine file: give it a name that ends in .yaml, not '{out}'."
        )
    page = out.with_suffix(".html")
    for path in (out, page):
        check_writable(path, force)
    return page


def _given(option: str, text: str | None, unit: str, low: float, high: float) -> float | None:
    return None if text is None else quantity(option, text, unit, (low, high))


def _celsius(text: str | None) -> float | None:
    from rotortwin.files.units import CELSIUS, conversion, split_quantity

    if text is not None:
        with suppress(InputError):  # which is raised again below, with the option's name
            number, unit = split_quantity(text)
            if unit and (scale := conversion(unit, CELSIUS)):
                text = f"{scale[0] * number + scale[1]:.2f} {CELSIUS}"
    return _given("--temperature", text, CELSIUS, -40, 180)


def _impedance(text: str | None, rated: float) -> float | None:
    """Return the supply's impedance as a share of the motor's `rated` one, which is in ohms."""
    if text is None or "%" in text:
        return _given("--supply-impedance", text, "%", 0, 0.3)
    return quantity("--supply-impedance", text, "ohm", (0, 0.3 * rated)) / rated
