"""The healthy disturbances whose largest bearable size a campaign finds."""

from collections.abc import Iterator, Mapping
from typing import Any

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE, show
from rotortwin.scenarios.ranges import Range, check_limits
from rotortwin.scenarios.site import DIPS, LAB, PLANT, SENSOR_DRIFT, Site, show_band
from rotortwin.scenarios.site_motion import DIP_STEPS
from rotortwin.twin.machine import STEPS_PER_SECOND, Machine

SCALES = (2, 1.5, 1.25, 1, 0.8, 0.6, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05)
"""Of a plant's band. Twice that is about where a supply stops being healthy."""
_USUAL = {**PLANT.bands, "load_cycle": Range(0.0, 0.25)}
_TWO_SIDED = ("voltage", "frequency", "temperature")


def disturbances_of(machine: Machine, pinned: Mapping[str, Any]) -> list[str]:
    """Return those that bear on a machine, and that neither its file nor a setting fixes."""
    bands = Site(PLANT.name, _USUAL).around(machine).bands
    fixed = {*pinned, *([DIPS.name] if "voltage" in pinned else [])}
    return [name for name in bands if name not in fixed]


def bands_to_try(name: str, machine: Machine, load: Mapping[str, float]) -> Iterator[Range]:
    """Yield the bands that the machine can run in at this load, the widest first."""
    usual, tried = _USUAL[name], set()
    middle = (usual.low + usual.high) / 2 if name in _TWO_SIDED else 0.0
    for scale in SCALES:
        reach = scale * (usual.high - middle)
        wanted = Range(round(middle - reach * bool(middle), 9), round(middle + reach, 9))
        band = Site("", {name: wanted}).around(machine).bands[name]
        if band not in tried and _can_run(name, band, machine, load):
            tried.add(band)
            yield band


def _can_run(name: str, band: Range, machine: Machine, load: Mapping[str, float]) -> bool:
    try:
        for end in () if name == SENSOR_DRIFT.name else (band.low, band.high):
            setting, value = ("voltage", 1 - end) if name == DIPS.name else (name, end)
            check_limits(value, value, machine.setting(setting))
            machine.check({**machine.default_settings(), **load, setting: value}, ())
    except InputError:
        return False
    return True


def show_size(name: str, band: Range) -> str:
    return show_band(name, band if name in _TWO_SIDED else Range(band.high, band.high))


def plant_size(name: str) -> str | None:
    return show_size(name, PLANT.bands[name]) if name in PLANT.bands else None


def share_of_plant(name: str, band: Range) -> float:
    """Return a band's width over the plant's, or over a usual one where a plant has none."""
    usual = _USUAL[name]
    if name in _TWO_SIDED:
        return round((band.high - band.low) / (usual.high - usual.low), 9)
    return round(band.high / usual.high, 9)


def disturbed(
    name: str, band: Range, number: int, commission: float, judged_from: float
) -> tuple[Site, list[dict[str, str]]]:
    """Return the site and the entries of a run in the lab with this one disturbance.

    The runs take turns at the worst that a band allows between commissioning and work: from either
    end to the other, or from none, or from as much at another angle.
    """
    if name == SENSOR_DRIFT.name:
        return Site(LAB.name, {name: Range(band.high, band.high)}), []
    if name == DIPS.name:
        # The steps fall anywhere in a board's window.
        starts = [round(judged_from + 1.5 * n + number * 0.037 % 1, 3) for n in range(2)]
        return LAB, [
            {"at": f"{start + delay:.12g} s", "voltage": show(voltage, SHARE, 12)}
            for start in starts
            for delay, voltage in ((0, 1 - band.high), (DIP_STEPS / STEPS_PER_SECOND, 1.0))
        ]
    first, later = (band.low, band.high) if number % 2 else (band.high, band.low)
    if name not in _TWO_SIDED:
        later = band.high
    values = (0.0, first), (commission, later)
    entries = [{"at": f"{at:g} s", name: show_band(name, Range(x, x))} for at, x in values]
    return Site(LAB.name, {name: band}), entries
