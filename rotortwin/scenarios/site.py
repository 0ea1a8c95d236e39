"""A site: the bands within which a healthy machine's surroundings move.

See docs/reference/site.md.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rotortwin.errors import InputError, suggest
from rotortwin.files.document import Locate, check_keys
from rotortwin.files.units import CELSIUS, SHARE, show, show_range
from rotortwin.scenarios.ranges import Range, Rng, read_range
from rotortwin.twin.machine import FaultKind, Machine, Parameter
from rotortwin.twin.vibration.mechanics import VIBRATION_SETTINGS

DIPS = Parameter("dips", SHARE, "how far the voltage drops when a neighbour starts", 0, 0.5, 0.0)
SENSOR_DRIFT = Parameter("sensor_drift", SHARE, "as a share of each sensor's tolerance", 0, 1, 0.0)
_UNITS = {
    "temperature": CELSIUS,
    "load_cycle_rate": "Hz",
    **{each.name: each.unit for each in VIBRATION_SETTINGS},
}
_STEADY = ("none", "off", "no", "false")
_SLACK = 1e-9


@dataclass(frozen=True)
class Site:
    name: str
    """`plant` or `lab`: the site that it is, or that it was made from."""
    bands: Mapping[str, Range] = field(default_factory=dict)
    """What has no band stays as the machine has it."""
    notes: tuple[str, ...] = ()
    """How it was narrowed to suit a scenario."""
    steady: tuple[str, ...] = ()
    """What would move around this machine in the usual site, and does not here."""
    dip_interval: float = 60.0
    """The mean seconds between dips. Training shortens it, to see enough of them."""

    def shown_bands(self) -> dict[str, str]:
        """Return the bands as a file writes them."""
        return {name: show_band(name, band) for name, band in self.bands.items()}

    def written(self, machine: Machine) -> str | dict[str, str]:
        """Return the `site` of a file that gives this one."""
        if self.bands == SITES[self.name].bands:
            return self.name
        own = self.around(machine).shown_bands()
        steady = SITES[self.name].around(machine).bands.keys() - own.keys()
        return {"like": self.name, **own, **dict.fromkeys(sorted(steady), "none")}

    def title(self) -> str:
        """Return the name, and say if a band is not the usual one."""
        usual = SITES[self.name].bands
        changed = [
            f"{n} {show_band(n, band)}" for n, band in self.bands.items() if band != usual.get(n)
        ]
        changed += [f"steady {name}" for name in self.steady]
        return f"{self.name} ({', '.join(changed)})" if changed else self.name

    @property
    def cautions(self) -> tuple[str, ...]:
        if not self.steady:
            return self.notes
        left_out = (
            f"This is not the whole {self.name}: the site or the machine's file holds its "
            f"{', '.join(self.steady)} steady."
        )
        return left_out, *self.notes

    def around(self, machine: Machine) -> "Site":
        """Return the part that affects a machine, and that its own file leaves open."""
        parameters = site_parameters(machine)
        limits = {name: parameters[name] for name in parameters.keys() - machine.fixed_by_file}
        if "voltage" not in limits:
            limits.pop(DIPS.name, None)
        bands = {
            name: Range(_within(limit, band.low), _within(limit, band.high))
            for name, band in self.bands.items()
            if (limit := limits.get(name))
        }
        usual = (name for name in SITES.get(self.name, LAB).bands if name in parameters)
        return replace(self, bands=bands, steady=tuple(name for name in usual if name not in bands))

    def edge(self, kind: FaultKind, machine: Machine) -> float:
        """Return the greatest severity of a fault that is still an ordinary day here."""
        name, slope = kind.displaces or ("", 1.0)
        if (band := self.bands.get(name)) is None:
            return 0.0
        end = band.high if slope > 0 else band.low
        return round(max((end - _rated(machine, name)) / slope, 0.0), 12)

    def clear_of(self, kind: FaultKind, severity: float, machine: Machine) -> "Site":
        """Return this site, narrowed if need be so that a fault of this size lies outside it."""
        if not kind.displaces or severity > self.edge(kind, machine) + _SLACK:
            return self
        name, slope = kind.displaces
        if (old := self.bands.get(name)) is None:
            return self
        end = _rated(machine, name) + slope * severity / 2
        limit = min if slope > 0 else max
        band = Range(limit(old.low, end), limit(old.high, end))
        note = (
            f"The site's {name} was narrowed to {show_band(name, band)}, because {kind.name} of "
            f"{show(severity, SHARE)} lies inside its {show_band(name, old)}."
        )
        return replace(self, bands={**self.bands, name: band}, notes=(*self.notes, note))

    def severity_here(self, kind: FaultKind, machine: Machine) -> Parameter | None:
        """Return a fault's severity, with this site's band counted as healthy."""
        own = kind.severity
        if own is None or (edge := self.edge(kind, machine)) <= (own.healthy or (0, 0))[1]:
            return own
        advice = f"That is an ordinary day at this site, the {self.name}."
        return replace(own, healthy=(0.0, edge), advice=advice)

    def any_day(self, machine: Machine, random: Rng) -> dict[str, float]:
        """Return site settings drawn from the bands, for a twin that no timeline steers."""
        names = [each.name for each in machine.site_settings if not each.for_vibration]
        bands = self.around(machine).bands
        return {name: bands[name].draw(random) for name in names if name in bands}

    def weakest(self, machine: Machine) -> list[dict[str, float]]:
        """Return the settings at which a motor has least torque: cold, and hot."""
        bands, own = self.bands, {each.name for each in machine.site_settings}
        supply = {"voltage": bands["voltage"].low} if "voltage" in own & bands.keys() else {}
        if band := bands.get("supply_impedance"):
            supply["supply_impedance"] = band.high
        if band := bands.get("temperature"):
            return [supply | {"temperature": end} for end in (band.low, band.high)]
        return [supply]

    def gentler(self, machine: Machine, share: float) -> "Site":
        """Return this site with only that share of what takes a motor's torque."""
        bands = dict(self.bands)
        names = list(self.weakest(machine)[0])
        for name in names:
            rated = _rated(machine, name)
            low, high = bands[name].low - rated, bands[name].high - rated
            bands[name] = Range(rated + share * low, rated + share * high)
        changes = ", ".join(f"{name} {show_band(name, bands[name])}" for name in names)
        note = f"The site was narrowed to {changes}, so that the motor has the torque for its load."
        return replace(self, bands=bands, notes=(*self.notes, note))


LAB = Site("lab")
PLANT = Site(
    "plant",
    {
        "voltage": Range(0.95, 1.05),
        "dips": Range(0.0, 0.1),
        "supply_unbalance": Range(0.0, 0.01),
        "supply_harmonics": Range(0.005, 0.05),
        "frequency": Range(0.995, 1.005),
        "supply_impedance": Range(0.005, 0.02),
        "temperature": Range(20.0, 110.0),
        "sensor_drift": Range(0.1, 0.1),
        "neighbour_vibration": Range(0.0, 1e-3),
        "knocks": Range(0.0, 50.0),
    },
)
SITES = {site.name: site for site in (PLANT, LAB)}


def site_parameters(machine: Machine) -> dict[str, Parameter]:
    """Return what a site can move around a machine."""
    parameters = {each.name: each for each in machine.site_settings}
    extras = (DIPS, SENSOR_DRIFT) if "voltage" in parameters else (SENSOR_DRIFT,)
    return parameters | {each.name: each for each in extras}


def site_named(name: object) -> Site:
    if (site := SITES.get(str(name).lower())) is None:
        raise InputError(f"unknown site {name!r:.40}. {suggest(str(name), SITES)}")
    return site


def read_site(given: object, machine: Machine, at: Locate) -> Site:
    """Return the site of a name, or of a section that changes the bands of one."""
    if not isinstance(given, dict):
        return site_named(given)
    parameters = site_parameters(machine)
    check_keys(given, ["like", *parameters], f"the site of this {machine.kind} machine has no", at)
    with at("like"):
        base = site_named(given.get("like", PLANT.name))
    bands = dict(base.bands)
    for name, parameter in parameters.items():
        if str(given.get(name)).lower() in _STEADY and name in given:
            bands.pop(name, None)
        elif name in given:
            with at(name):
                bands[name] = read_range(given[name], parameter)
                if name not in Site(base.name, bands).around(machine).bands:
                    raise InputError(
                        f"the machine's file states its {name}, in 'imperfections', and that "
                        "outranks the site. Remove one of the two."
                    )
    return Site(base.name, bands)


def _within(limits: Parameter, value: float) -> float:
    return min(max(value, limits.low), limits.high)


def _rated(machine: Machine, name: str) -> float:
    return machine.setting(name).default or 0.0


def show_band(name: str, band: Range) -> str:
    return show_range(band.low, band.high, _UNITS.get(name, SHARE), 12)
