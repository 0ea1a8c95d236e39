"""What a run tested, on what, and against which demands, as pairs of a name and a text."""

from collections.abc import Iterable, Iterator, Sequence

from rotortwin import __version__
from rotortwin.files.units import show, show_range
from rotortwin.hil.observe import RunInfo
from rotortwin.report.sheet import date_text, nameplate_text
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.truth import Setting

Rows = Iterator[tuple[str, str]]
NOT_STORED = "not stored with this run"
_MOST_CHANGES = 6
_BOARD_KINDS = {
    "port": "real, as far as the bench can tell: it was on a port",
    "emulator": "virtual: an emulator behind a port",
    "opcua": "virtual: an OPC UA client",
    "qemu": "virtual: firmware on an emulated processor",
    "native": "virtual: firmware that was compiled for the bench's computer",
}
_CLOCKS = {
    "realtime": "real time",
    "lockstep": "lockstep, in which the machine waits for the board",
}
_IDENTIFY = {
    "place": "An alarm must give the fault's kind and its place.",
    "kind": "An alarm must give the fault's kind.",
}
_CONTROL = {
    "auto": "A control run with no faults comes first, if a timer could pass without one.",
    "true": "A control run with no faults comes first.",
    "false": "There is no control run.",
}
_DEMANDS = {
    "within": "Each fault must be identified within {} of reaching its full severity.",
    "accuracy": "At least {} of the judged windows must be right.",
    "false_alarms": "False alarms allowed: {}.",
    "no_answer": "At most {} of the verdicts may be missing.",
    "deadline": "A verdict must come within {} of its window's end.",
    "settle": "A verdict may show the old label for {} after a change.",
    "max_window": "The board's window may be at most {}.",
    "max_period": "The board must give a verdict at least every {}.",
    "resets": "Resets of the board allowed: {}.",
}


def subject(info: RunInfo) -> str:
    """Return the machine with its nameplate, or the recording's file."""
    if info.machine.kind == "recording":
        return " ".join(["the recording", *info.about.recording[:1]])
    details = ", ".join(filter(None, [info.machine.kind, nameplate_text(info.machine.facts)]))
    return f"{info.about.machine_name} ({details})" if info.about.machine_name else details


def date(info: RunInfo) -> str:
    return date_text(info.about.started) if info.about.started else ""


def board_rows(info: RunInfo) -> Rows:
    board = info.board
    yield "board", board.name
    yield "it was", _BOARD_KINDS.get(board.kind, "virtual: a program on the bench's computer")
    if identity := info.identity:
        names, rate = ", ".join(name for name, _ in identity.channels), identity.rate
        yield "firmware", f"{identity.name} {identity.firmware}"
        yield "samples", f"{names} at {rate} Hz, {identity.bits} bits"
        if rate:  # a board that was refused may have declared none
            length, period = (show(n / rate, "s") for n in (identity.window, identity.period))
            yield "window", f"{length} ({identity.window} samples), every {period}"
        yield "labels", ", ".join(identity.labels) or "not declared"
    else:
        yield "firmware", "not known, because the board did not identify itself"
    if board.plain:
        yield "protocol", f"plain; it reports {board.plain.reports}"
    if board.latches:
        yield "alarms", "latched"
    for name, labels in (("trips on", board.trips), ("recloses on", board.recloses)):
        if labels:
            yield name, ", ".join(labels)


def condition_rows(info: RunInfo, settings: Sequence[Setting]) -> Rows:
    about = info.about
    if info.machine.kind == "recording":
        yield from zip(("recording", "reference"), about.recording or [NOT_STORED], strict=False)
        if about.recording_facts:
            yield "read as", "; ".join(about.recording_facts)
        return
    yield "machine", subject(info)
    for name, changes in by_name(settings).items():
        yield name, _history(changes)
    if not about.started:
        yield "settings", NOT_STORED
    bands = ", ".join(f"{name} {band}" for name, band in info.site.shown_bands().items())
    moving = f", with {bands}" if bands else ", in which nothing varies"
    yield "site", info.site.name + moving


def run_rows(info: RunInfo, version: str, run_id: str) -> Rows:
    yield "scenario", f"{info.scenario}, {show(info.end, 's')} long"
    yield "date", date(info) or NOT_STORED
    yield "seed", str(info.seed)
    yield "clock", _CLOCKS[info.clock]
    is_older = version not in ("", __version__)
    yield "rotortwin", f"{version}; scored again by {__version__}" if is_older else __version__
    if run_id:
        yield "run ID", run_id
    if info.scenario_digest:
        yield "SHA-256", info.scenario_digest


def machine_facts(info: RunInfo) -> Rows:
    for name, (value, unit) in info.machine.facts.items():
        yield name.replace("_", " "), value if isinstance(value, str) else show(value, unit)


def demand_rows(expect: Expect) -> Rows:
    shown = expect.shown()
    yield "identify", _IDENTIFY.get(shown["identify"], "Any alarm identifies a fault.")
    yield from ((key, sentence.format(shown[key])) for key, sentence in _DEMANDS.items())
    yield "control", _CONTROL[shown["control"]]


def by_name(settings: Iterable[Setting]) -> dict[str, list[Setting]]:
    """Return each setting's changes. Of several at one time, the last holds."""
    found: dict[str, dict[float, Setting]] = {}
    for each in settings:
        found.setdefault(each.name, {})[each.start] = each
    return {name: list(changes.values()) for name, changes in found.items()}


def _history(changes: list[Setting]) -> str:
    if len(changes) > _MOST_CHANGES:
        values = [each.value for each in changes]
        return f"{show_range(min(values), max(values), changes[0].unit)}, in {len(changes)} steps"
    return ", ".join(
        show(each.value, each.unit) + (f" from {each.start:g} s" if each.start else "")
        for each in changes
    )
