"""Narrows a site to a scenario, so that its labels stay true and its motor can run."""

from collections.abc import Mapping, Sequence

from rotortwin.errors import InputError
from rotortwin.files.units import SHARE, show
from rotortwin.scenarios.entries import TimelineEntry
from rotortwin.scenarios.site import Site
from rotortwin.twin.machine import Machine

_SLOWEST_START = 2.0
"""In a site's worst corner, as a multiple of the start-up on the rated supply."""


def fit_site(
    site: Site, machine: Machine, entries: Sequence[TimelineEntry], standstill: bool
) -> Site:
    """The ends of the ranges decide, so every seed and the control run get the same bands."""
    site = site.around(machine)
    faults = [e.inject for e in entries if e.inject and e.inject.severity]
    for fault in sorted(faults, key=lambda each: each.severity.low if each.severity else 0):
        assert fault.severity
        site = site.clear_of(machine.fault_kind(fault.kind), fault.severity.low, machine)
    if site.weakest(machine) == [{}]:
        return site
    first = machine.default_settings()
    hardest: dict[str, float] = {}
    for entry in entries:
        for name, span in entry.settings.items():
            if name == "load":
                hardest[name] = max(span.high, hardest.get(name, 0.0))
                first |= {name: span.high} if entry.at.low == 0 else {}
    # A high speed and a high load need not come together, so only the lowest speed is certain.
    if speeds := [entry.settings["speed"].low for entry in entries if "speed" in entry.settings]:
        first["speed"] = min(speeds)
    choices = [site, *(site.gentler(machine, share) for share in (0.5, 0.25, 0.0))]
    feasible = (
        each for each in choices if _can_run_at(each, machine, first, first | hardest, standstill)
    )
    return next(feasible, choices[-1])


def _can_run_at(
    site: Site,
    machine: Machine,
    first: Mapping[str, float],
    hardest: Mapping[str, float],
    standstill: bool,
) -> bool:
    try:
        longest = _SLOWEST_START * machine.startup_time(first) if standstill else 0.0
        for corner in site.weakest(machine):
            machine.check({**hardest, **corner}, ())
            if standstill and machine.startup_time({**first, **corner}) > longest:
                return False
    except InputError:
        return False
    return True


def check_pins(machine: Machine, entries: Sequence[TimelineEntry]) -> None:
    """Refuse a scenario that calls one supply healthy in one entry, and a fault in another."""
    least: dict[str, float] = {}
    for fault in (entry.inject for entry in entries):
        if fault and fault.severity and machine.fault_kind(fault.kind).displaces:
            least[fault.kind] = min(fault.severity.low, least.get(fault.kind, fault.severity.low))
    for kind, severity in least.items():
        name, _ = machine.fault_kind(kind).displaces or ("", 1.0)
        for entry in (entry for entry in entries if name in entry.settings):
            pinned = Site("", {name: entry.settings[name]})
            if pinned.edge(machine.fault_kind(kind), machine) >= severity - 1e-9:
                raise InputError(
                    f"{entry.where}: this {name} is healthy, but the same supply is also injected "
                    f"as {kind} of {show(severity, SHARE)}. Make the fault larger."
                )
