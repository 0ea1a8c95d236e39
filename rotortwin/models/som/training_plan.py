"""What a map is trained on with a twin: its inputs, its faults, and the runs that show them."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rotortwin.errors import InputError, suggest
from rotortwin.files.units import COUNT
from rotortwin.models.evaluation import Bands
from rotortwin.models.fits import draw_fit
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import LabelledRun, Sampling, play
from rotortwin.scenarios.site import PLANT, Site
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.labels import HEALTHY
from rotortwin.twin.dc import DcMotor
from rotortwin.twin.induction import InductionMotor
from rotortwin.twin.machine import Fault, Machine, Parameter
from rotortwin.twin.motors import RUNNING

Limits = tuple[float, float]

MAINS_SMOOTHING = 0.1
"""Seconds that hold whole cycles of both 50 and 60 Hz."""
_LEAST_SMOOTHING = 0.02
_LEAST_SETTLE = 0.25
_SETTLING_TIME_CONSTANTS = 8
_MARGIN = 0.1  # of the way from healthy to the worst: smaller faults border on health
_ATTEMPTS = 20
_DIP_INTERVAL = 10.0
_LONGEST_COAST = 30.0
_LEFT_TO_SITE = 0.5  # of the runs: a setting that a run sets, the site does not move
_STREAM = 0x4D415053


@dataclass(frozen=True)
class TrainingPlan:
    machine: Machine
    site: Site
    inputs: tuple[str, ...]
    kinds: tuple[str, ...]
    """The faults that are simulated."""
    severities: Mapping[str, Sequence[Limits]]
    """By kind, a range on each side of health that it has."""
    smoothing: float
    """The seconds of each running RMS."""
    settle: float
    """The seconds after a fault's onset that are neither trained nor tested on."""
    runs: int = 120
    """Of each fault and place."""
    floors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """By kind, the settings below which it does not show."""
    hidden: Mapping[str, Callable[[Mapping[str, float]], float]] = field(default_factory=dict)
    """By kind, the seconds for which it may not show at some settings. They are left out too."""

    @property
    def settings(self) -> list[Parameter]:
        """Those that make an operating point. A motor that stands shows no fault."""
        return [each for each in self.machine.settings if each != RUNNING]

    def with_kinds(self, kinds: Sequence[str]) -> "TrainingPlan":
        for name in kinds:
            if name not in self.severities:
                raise InputError(
                    f"unknown fault '{name}' for this {self.machine.kind} machine. "
                    + suggest(name, self.severities)
                )
        return replace(self, kinds=tuple(dict.fromkeys(kinds)))

    def limits(self, setting: Parameter, kind: str) -> Limits:
        floor = self.floors.get(kind, {}).get(setting.name, setting.low)
        return max(floor, setting.low), setting.high

    def bands(self) -> Bands:
        """Return the card's bands of severity, which go by its size and so need a positive one."""
        bands: dict[str, tuple[str, Sequence[float]]] = {}
        for name in self.kinds:
            severity = self.machine.fault_kind(name).severity
            for low, high in self.severities[name]:
                if severity and severity.unit == COUNT and low > 0:
                    bands[name] = COUNT, range(round(low) - 1, round(high) + 1)
                elif severity and low > 0:
                    decimals = max(2, -math.floor(math.log10(high)))
                    inner = np.round(np.geomspace(low, high, 4)[1:3], decimals).clip(low, high)
                    bands[name] = severity.unit, [low - 1e-9, *inner.tolist(), high + 1e-9]
        return bands

    def draw_runs(self, seed: int) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
        """Return the label and seed of each run to train on, and of half as many to test on."""
        labels = [label for name in self.kinds for label in self.machine.fault_kind(name).labels]
        labels = labels or [HEALTHY]
        order = labels * (self.runs + math.ceil(self.runs / 2))
        seeds = np.random.default_rng([seed, _STREAM]).choice(2**32, len(order), replace=False)
        runs, trained = list(zip(order, seeds.tolist(), strict=True)), self.runs * len(labels)
        return runs[:trained], runs[trained:]

    def simulate(self, sampling: Sampling, run: tuple[str, int]) -> LabelledRun:
        """Play one specimen: steady, then a step to other settings, then its fault, if any."""
        label, seed = run
        random = np.random.default_rng([seed, _STREAM])
        window, period = sampling.window / sampling.rate, sampling.period / sampling.rate
        moved = self.site.bands if random.random() < _LEFT_TO_SITE else {}
        own = replace(self, machine=draw_fit(self.machine, random))
        (first, _), (second, faults) = own._draw(HEALTHY, random), own._draw(label, random)
        stages = [
            Stage(seconds, {name: value for name, value in settings.items() if name not in moved})
            for seconds, settings in (
                (window + random.uniform(0, period), first),
                (self.settle + period, second),
            )
        ]
        lags = [self.hidden[fault.kind](second) for fault in faults if fault.kind in self.hidden]
        settle = max([self.settle, *lags])
        stages += [Stage(settle + window + 2 * period, fault=fault) for fault in faults]
        site = replace(self.site, dip_interval=_DIP_INTERVAL)
        return play(staged(own.machine, stages, f"seed {seed}", site), sampling, seed, settle)

    def _draw(
        self, label: str, random: np.random.Generator
    ) -> tuple[dict[str, float], list[Fault]]:
        """Return settings, and the label's fault, that the machine accepts together."""
        kind, _, place = label.partition("/")
        for _ in range(_ATTEMPTS):
            settings = {
                each.name: whole_if_counted(each, _with_ends(*self.limits(each, kind), random))
                for each in self.settings
            }
            faults = []
            if label != HEALTHY:
                faults = [Fault(kind, place or None, self._draw_severity(kind, random))]
            try:
                self.machine.check(settings, faults)
                return settings, faults
            except InputError as error:
                refusal = error
        raise InputError(f"cannot simulate '{label}': {refusal}")

    def _draw_severity(self, kind: str, random: np.random.Generator) -> float | None:
        sides, severity = self.severities[kind], self.machine.fault_kind(kind).severity
        if severity is None:
            return None
        low, high = sides[int(random.integers(len(sides)))] if len(sides) > 1 else sides[0]
        if low <= 0:
            return whole_if_counted(severity, _with_ends(low, high, random))
        # Evenly in its logarithm: the small faults are the hard ones.
        return whole_if_counted(
            severity, math.exp(_with_ends(math.log(low), math.log(high), random))
        )


def plan_for(machine: Machine, site: Site = PLANT) -> TrainingPlan:
    """Return the plan that follows from a machine's declarations, tuned for a built-in motor."""
    settle = Expect().settle
    with suppress(InputError):
        settle = max(machine.startup_time(machine.default_settings()), _LEAST_SETTLE)
    plan = TrainingPlan(
        machine,
        site,
        tuple(channel.name for channel in machine.channels),
        tuple(k.name for k in machine.faults if not k.for_vibration and not k.needs_heat),
        {kind.name: _beyond_health(kind.severity) for kind in machine.faults},
        MAINS_SMOOTHING if any(each.alternating for each in machine.channels) else _LEAST_SMOOTHING,
        settle,
    )
    if isinstance(machine, InductionMotor) and not machine.drive:
        return _tuned_for_induction(plan, machine)
    return _tuned_for_dc(plan, machine) if isinstance(machine, DcMotor) else plan


def _beyond_health(severity: Parameter | None) -> list[Limits]:
    if severity is None:
        return []
    lower, upper = severity.healthy or (0.0, 0.0)
    low, high, whole = severity.low, severity.high, severity.unit == COUNT
    sides = []
    if low < lower:
        sides.append((low, min(lower - (1 if whole else _MARGIN * (lower - low)), high)))
    if high > upper:
        sides.append((max(upper + (1 if whole else _MARGIN * (high - upper)), low), high))
    return sides


def _tuned_for_induction(plan: TrainingPlan, motor: InductionMotor) -> TrainingPlan:
    plate = motor.nameplate
    half_cycle = 0.5 / plate.frequency
    past_health = {
        "overload": (0.15, 0.8),
        "undervoltage": (0.09, 0.24),
        "overvoltage": (0.09, 0.19),
        "voltage_unbalance": (0.02, 0.08),
        "eccentricity": (0.2, 0.5),
    }
    from_zero: dict[str, Limits] = {
        "voltage_sag": (0.1, 1.0),
        "winding_short": (0.06, 0.2),
        "phase_short": (0.06, 0.2),
        "high_resistance": (0.5, 2.0),
        "broken_bar": (1, 3),
    }
    if plan.site.bands:
        # A warm motor slips as on a low voltage, and a small short is like the supply's unbalance.
        past_health |= {"undervoltage": (0.13, 0.29), "overvoltage": (0.11, 0.19)}
        from_zero |= {"winding_short": (0.09, 0.25), "phase_short": (0.09, 0.25)}
    # Those that these inputs tell apart.
    kinds = "overload", "undervoltage", "overvoltage", "voltage_sag", "open_phase", "winding_short"
    return replace(
        _with_severities(plan, past_health, from_zero),
        inputs=("ia", "ib", "ic", "speed", "torque"),
        kinds=kinds,
        # Whole half-cycles of the supply, so that an RMS has no ripple.
        smoothing=half_cycle * math.ceil(_LEAST_SMOOTHING / half_cycle - 1e-9),
        settle=_settle(motor.inertia, plate.slip * plate.speed / plate.torque),
        floors={"broken_bar": {"load": 0.5}},
    )


def _tuned_for_dc(plan: TrainingPlan, motor: DcMotor) -> TrainingPlan:
    past_health = {"overload": (0.15, 0.8), "undervoltage": (0.04, 0.35)}
    from_zero = {"brush_wear": (0.75, 2.5), "armature_short": (0.03, 0.25)}
    if plan.site.bands:
        from_zero["brush_wear"] = (1.0, 3.0)  # warmth alone adds a third to the resistance
    plan = _with_severities(plan, past_health, from_zero)
    return replace(
        plan,
        settle=_settle(motor.armature.J, motor.armature.R / motor.armature.K**2),
        runs=360,
        # Worn brushes show only in the voltage that a current drops across them.
        floors={"brush_wear": {"load": 0.5}},
        hidden={"undervoltage": partial(_coasting, motor, plan.severities["undervoltage"][0][0])},
    )


def _coasting(motor: DcMotor, least_drop: float, settings: Mapping[str, float]) -> float:
    """Until its EMF is that low, a motor that coasts looks as after a healthy step of voltage."""
    return min(motor.coasting_time(1 - least_drop, settings["load"]), _LONGEST_COAST)


def _with_severities(
    plan: TrainingPlan, past_health: Mapping[str, Limits], from_zero: Mapping[str, Limits]
) -> TrainingPlan:
    """Those `past_health` count from the end of the healthy band."""
    severities = dict(plan.severities)
    for kind in plan.machine.faults:
        if (size := kind.severity) and (ends := {**past_health, **from_zero}.get(kind.name)):
            start = size.healthy[1] if size.healthy and kind.name in past_health else 0.0
            low, high = (min(start + end, size.high) for end in ends)
            severities[kind.name] = [(low, high)]
    return replace(plan, severities=severities)


def _settle(inertia: float, speed_drop_per_torque: float) -> float:
    return max(_LEAST_SETTLE, _SETTLING_TIME_CONSTANTS * inertia * speed_drop_per_torque)


def whole_if_counted(parameter: Parameter, value: float) -> float:
    return round(value) if parameter.unit == COUNT else value


def _with_ends(low: float, high: float, random: np.random.Generator) -> float:
    """Draw from a range, and often its very ends, such as no load: there the classes meet."""
    if not math.isfinite(high - low):
        raise InputError("training draws every setting and severity, so each needs finite limits.")
    return low + (high - low) * min(max(random.uniform(-0.1, 1.1), 0.0), 1.0)
