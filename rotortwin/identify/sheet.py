"""What a fit says, in the terminal and on its page."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rotortwin import __version__
from rotortwin.files.units import SHARE, show
from rotortwin.identify.comparison import Comparison, in_words
from rotortwin.identify.fit import Fit
from rotortwin.identify.intervals import Estimate
from rotortwin.recordings.machine import Recording
from rotortwin.report.sheet import Section, Sheet, TextTable, date_text, nameplate_text, now
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.motors import REFERENCE_TEMPERATURE

_HOW_TO_READ = (
    "'Pinned down' means that the 95 % interval is within 5 %, and 'rough' within a factor of "
    "1.25. A value that is 'not pinned down' is largely a guess. Resistances are those at "
    f"{REFERENCE_TEMPERATURE:g} °C."
)
_LOWERED = "The warnings have lowered every verdict, so even a narrow interval may be wrong."


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    name: str
    guess: InductionMotor
    file: Path | None
    signals: Recording | None
    options: Mapping[str, object]
    """Those that were given, by their names."""
    out: Path


def fit_sheet(request: Request, fit: Fit, comparison: Comparison) -> Sheet:
    rows = [
        (name, show(each.value, each.unit), uncertainty_text(each), each.verdict)
        for name, each in fit.estimates.items()
    ]
    values = TextTable("", ("parameter", "value", "95 % within", "verdict"), rows)
    is_doubted = any(each.doubt for each in fit.estimates.values())
    remarks = [_HOW_TO_READ, _LOWERED] if is_doubted else [_HOW_TO_READ]
    agreement = []
    if fit.measured:
        caveat = "The fit was made to agree, so this does not check the sensors' scale."
        agreement = [f"{in_words(comparison, fit)} {caveat}"]
    return Sheet(
        f"{Path(request.name).name}, identified from {fit.mode}",
        list(_facts(request)),
        fit.warnings,
        [
            Section("Values", remarks, [values]),
            Section("The recording", [*fit.notes, *agreement]),
        ],
        tone="error" if is_doubted else "",
    )


def _facts(request: Request) -> Iterator[tuple[str, str]]:
    yield "motor", f"{request.name}: {nameplate_text(request.guess.facts())}"
    if signals := request.signals:
        length = f"{len(signals.samples) / signals.rate:.3g} s at {signals.rate:g} Hz"
        yield "recording", f"{request.file}: {', '.join(signals.names)}; {length}"
    else:
        yield "recording", "none"
    options = (name if v is True else f"{name} {v}" for name, v in request.options.items())
    yield "options", ", ".join(options)
    yield "machine file", str(request.out)
    yield "date", f"{date_text(now())}, rotortwin {__version__}"


def uncertainty_text(estimate: Estimate) -> str:
    if estimate.unit == SHARE:
        return f"{100 * estimate.uncertainty:.1f} points"
    if estimate.uncertainty > 0.2:
        return f"a factor of {math.exp(estimate.uncertainty):.2f}"
    return f"{100 * estimate.uncertainty:.1f} %"
