"""The plots that suit a machine's channels, as plain data for static/plots.js."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rotortwin.files.units import display_unit
from rotortwin.hil.observe import MachineInfo, RunInfo
from rotortwin.report.signals import (
    amplitudes,
    bearing_lines,
    envelope_band,
    envelope_spectrum,
    envelope_top,
)
from rotortwin.report.state import RunState
from rotortwin.system.text import printable
from rotortwin.twin.machine import Channel, Floats, channel_groups

Plot = dict[str, Any]

MOST_POINTS = 1000
TOP_FREQUENCY = 1000.0
FLOOR = -120.0
"""In dB, of the channel's rated peak."""
_SWEEP = 0.06
_FAINTEST = 0.003
"""Of the rated peak. Below it, as after a trip, the strongest line is noise and jumps about."""
_TOP_OF_NOISE = 100.0
_NEAR_CLEARANCE = 0.15
_ORDERS = 8
"""Of the shaft's speed. Unbalance, misalignment and looseness show below that."""


def signal_plots(info: RunInfo, state: RunState) -> list[Plot]:
    if not state.record.blocks:
        return []
    machine, record, shaken = info.machine, state.record.samples(), state.accelerations
    if not shaken:
        return plots(machine, record)
    taken = [name.lower() for name, _ in info.identity.channels] if info.identity else []
    wanted = next((each for each in shaken if each[0].name.lower() in taken), None)
    # The vertical one, unless a board reads another.
    own = vibration_plots(machine, record, *(wanted or shaken[len(shaken) // 2]))
    return [*own, *plots(machine, record)] if wanted else [*plots(machine, record), *own]


def is_orbit(group: Sequence[Channel]) -> bool:
    return len(group) == 2 and group[0].quantity == "position" and bool(group[0].group)


def link_voltages(channels: Sequence[Channel]) -> list[Channel]:
    """A steady voltage beside alternating signals is a DC link's, whose ripple tells its state."""
    steady = [each for each in channels if each.quantity == "voltage" and not each.alternating]
    return steady if any(each.alternating and each.group for each in channels) else []


def plots(machine: MachineInfo, record: Floats) -> list[Plot]:
    """Return the plots of a record, whose last row is the present, but for its accelerations."""
    if len(record) < 4:
        return []
    signals = _Signals(machine.channels, machine.rate, record)
    if not (channels := [each for each in machine.channels if each.quantity != "acceleration"]):
        return []
    first, shown = channels[0], []
    for group, columns in channel_groups(channels).items():
        lead, names = channels[columns[0]], [channels[column].name for column in columns]
        if is_orbit([channels[column] for column in columns]):
            shown.append(signals.orbit(group.capitalize(), *names))
        elif lead.quantity in ("current", first.quantity):
            shown.append(signals.sweep(group.capitalize(), names))
    _share_a_scale([plot for plot in shown if plot["kind"] == "orbit"])
    if shown:
        shown += [signals.ripple(each.name) for each in link_voltages(channels)]
    else:
        shown = [
            signals.sweep(each.name, [each.name]) if each.alternating else signals.trend(each.name)
            for each in channels[:3]
        ]
    shown.append(signals.spectrum(first.name))
    closely = [first] if first.alternating else []
    if link_voltages(channels):  # a drive holds its currents, so a fault may show only in voltages
        closely += [
            each for each in channels[1:] if each.quantity == "voltage" and each.alternating
        ][:1]
    return [*shown, *(signals.spectrum(each.name, near_the_peak=True) for each in closely)]


def _share_a_scale(orbits: Sequence[Plot]) -> None:
    """It holds the clearance too, as soon as an orbit would be more than a dot within that."""
    reach = max((max(plot["rated"], plot["radius"]) for plot in orbits), default=0)
    near = [c for plot in orbits if (c := plot["clearance"]) and reach > _NEAR_CLEARANCE * c]
    for plot in orbits:
        plot["rated"] = max([reach, *near])


def vibration_plots(
    machine: MachineInfo, record: Floats, channel: Channel, values: Floats, rate: float
) -> list[Plot]:
    """Return the plots of one acceleration. The bearing's lines follow the speed in `record`."""
    if len(values) < 4:
        return []
    signals, name = _Signals([channel], rate, values[:, None]), channel.name
    speeds = (record[:, n] for n, each in enumerate(machine.channels) if each.quantity == "speed")
    speed = float(np.nan_to_num(next(speeds, np.zeros(1)).mean()))
    lines = bearing_lines(machine.facts, speed)
    drawn = [
        signals.envelope(name, lines),
        signals.sweep(name, [name]),
        signals.orders(name, speed),
    ]
    if rate > 2 * TOP_FREQUENCY or "marks" in drawn[-1]:
        drawn.append(signals.whole_spectrum(name))
    return drawn


class _Signals:
    def __init__(self, channels: Sequence[Channel], rate: float, record: Floats) -> None:
        self._rate = rate
        self._channels = {channel.name: channel for channel in channels}
        self._columns = dict(
            zip(self._channels, np.nan_to_num(record, posinf=0, neginf=0).T, strict=True)
        )

    def sweep(self, title: str, names: Sequence[str]) -> Plot:
        """Like an oscilloscope, it starts at a rising edge, so that a steady wave stands still."""
        rows = max(16, round(_SWEEP * self._rate) + 1)
        lead = max((self._columns[name][-2 * rows :] for name in names), key=np.std)
        above = (lead > lead.mean())[: -rows + 1]
        edges = np.flatnonzero(above[1:] & ~above[:-1])
        start = edges[-1] + 1 - len(lead) if len(edges) else -rows
        shown = {name: self._columns[name][start:][:rows] for name in names}
        length = 1e3 * (len(shown[names[0]]) - 1) / self._rate
        return self._trace(title, shown, [0, length], "ms")

    def ripple(self, name: str) -> Plot:
        """A sweep whose axis holds only the swing, in round steps so that it stands still."""
        plot = self.sweep(name, [name])
        step = 10.0 ** round(np.log10(plot["rated"] / 50)) * 2
        values = self._columns[name] * display_unit(self._channels[name].unit)[0]
        low, high = np.floor(values.min() / step - 0.25), np.ceil(values.max() / step + 0.25)
        return plot | {"y": [float(low * step), float(high * step)]}

    def trend(self, name: str) -> Plot:
        values = self._columns[name]
        return self._trace(name, {name: values}, [(1 - len(values)) / self._rate, 0], "s")

    def orbit(self, title: str, across: str, up: str) -> Plot:
        """The samples, and the ellipse that their mean and once-per-turn part make."""
        factor, unit = display_unit(self._channels[across].unit)
        samples = {name: self._columns[name][-MOST_POINTS:] for name in (across, up)}
        speeds = (
            self._columns[n] for n, each in self._channels.items() if each.quantity == "speed"
        )
        angle = np.cumsum(next(speeds, 0 * samples[up])[-MOST_POINTS:]) / self._rate
        # Under a turn, the fit would make up the rest of it.
        turn = np.linspace(0, 2 * np.pi, 65 if abs(angle[-1]) > 2 * np.pi else 0)
        fitted = {
            name: _once_per_turn(turn) @ np.linalg.lstsq(_once_per_turn(angle), values)[0]
            for name, values in samples.items()
        }
        return {
            "radius": float(np.hypot(*samples.values()).max()) * factor,
            "clearance": (self._channels[across].clearance or 0) * factor,
            "kind": "orbit",
            "title": printable(title),
            "unit": unit,
            "rated": self._channels[across].rated * factor,
            "series": [self._series(*item) for item in (*samples.items(), *fitted.items())],
        }

    def spectrum(self, name: str, near_the_peak: bool = False) -> Plot:
        values = self._columns[name]
        peaks = amplitudes(values[:, None])[:, 0]
        resolution, top, where = self._rate / len(values), TOP_FREQUENCY, ""
        if near_the_peak:  # in round steps, so that the axis stands still
            top, where = 20 * max(1, round(resolution * peaks.argmax() / 10)), ", near its peak"
            if peaks.max() < _FAINTEST * self._channels[name].rated:
                top = _TOP_OF_NOISE
        return self._levels(f"Spectrum of {name}{where}", name, peaks, top)

    def orders(self, name: str, speed: float) -> Plot:
        """The spectrum as far as the first multiples of a speed in rad/s, which are marked."""
        if (turns := abs(speed) / (2 * np.pi)) < 1:
            return self.spectrum(name)
        peaks = amplitudes(self._columns[name][:, None])[:, 0]
        top = 50 * max(1, round(_ORDERS * turns / 50))
        plot = self._levels(f"Spectrum of {name}", name, peaks, top)
        return plot | {"marks": [{"name": "shaft", "every": round(turns, 2)}]}

    def whole_spectrum(self, name: str) -> Plot:
        peaks = amplitudes(self._columns[name][:, None])[:, 0]
        return self._levels(f"Whole spectrum of {name}", name, peaks, self._rate / 2)

    def envelope(self, name: str, lines: Mapping[str, float]) -> Plot:
        peaks = envelope_spectrum(self._columns[name], self._rate)
        plot = self._levels(f"Envelope spectrum of {name}", name, peaks, envelope_top(lines))
        low, high = envelope_band(self._rate)
        return plot | {
            "note": f"of {low / 1e3:.2g} to {high / 1e3:.2g} kHz, {plot['note']}",
            "kind": "envelope",
            "y": [-100, 40],
            "marks": [{"name": place, "every": round(hertz, 2)} for place, hertz in lines.items()],
        }

    def _levels(self, title: str, name: str, peaks: Floats, top: float) -> Plot:
        resolution = self._rate / len(self._columns[name])
        peaks = peaks[: max(int(np.ceil(top / resolution)) + 1, 2)] / self._channels[name].rated
        peaks[0] = peaks[1]  # the mean is gone, and would draw a cliff
        levels = 20 * np.log10(np.maximum(peaks, 10 ** (FLOOR / 20)))
        return {
            "kind": "spectrum",
            "title": printable(title),
            "note": f"{resolution:.3g} Hz bins",
            "resolution": resolution,
            "unit": "dB",
            "x": [0, resolution * (len(levels) - 1)],
            "xUnit": "Hz",
            "y": [FLOOR, 20],
            "series": [{"name": printable(name), "values": _thinned(levels).round(1).tolist()}],
        }

    def _trace(self, title: str, shown: dict[str, Floats], x: list[float], x_unit: str) -> Plot:
        first = next(iter(shown))
        factor, unit = display_unit(self._channels[first].unit)
        return {
            "kind": "trace",
            "title": printable(title),
            "unit": unit,
            "rated": self._channels[first].rated * factor,
            "x": x,
            "xUnit": x_unit,
            "series": [self._series(name, _thinned(values)) for name, values in shown.items()],
        }

    def _series(self, name: str, values: Floats) -> dict[str, Any]:
        factor = display_unit(self._channels[name].unit)[0]
        digits = 3 - int(np.floor(np.log10(self._channels[name].rated * factor)))
        return {"name": printable(name), "values": (values * factor).round(digits).tolist()}


def _once_per_turn(angle: Floats) -> Floats:
    return np.column_stack([np.ones_like(angle), np.cos(angle), np.sin(angle)])


def _thinned(values: Floats) -> Floats:
    """Keep the least and the greatest of each stretch, so that no peak is lost."""
    if len(values) <= MOST_POINTS:
        return values
    starts = np.linspace(0, len(values), MOST_POINTS // 2, endpoint=False).astype(int)
    extremes = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return np.column_stack(extremes).ravel()
