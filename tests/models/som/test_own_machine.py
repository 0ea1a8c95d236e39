"""A map of a machine that rotortwin knows only by its declarations."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.files.units import COUNT, SHARE
from rotortwin.models.card import Card
from rotortwin.models.catalogue import load_model
from rotortwin.models.som import learning, plots
from rotortwin.models.som.training import SomOptions, train_on_twin
from rotortwin.models.som.training_plan import plan_for
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import (
    Channel,
    FaultKind,
    Machine,
    Parameter,
    SensorFlaws,
    Twin,
    samples_before,
)

NOISE = SensorFlaws(noise=0.005)
DRIFT = Parameter("severity", "K", "the offset", -20, 20, healthy=(-10, 10))
FAULTS = (
    FaultKind("drift", "the thermometer reads off", (), DRIFT),
    FaultKind("blocked", "pipes blocked", ("in", "out"), Parameter("severity", COUNT, "", 0, 3)),
    FaultKind("burnt_out", "the element is open"),
)


class BoilerTwin(Twin):
    def __init__(self, rate, settings):
        self.rate, self.settings, self.faults, self.step = rate, dict(settings), {}, 0

    def advance(self, steps):
        first, self.step = self.step, self.step + steps
        t = np.arange(*(samples_before(n, self.rate) for n in (first, self.step))) / self.rate
        peak = 0 if "burnt_out" in self.faults else 10 * self.settings["duty"]
        flows = (5 - self.faults.get(f"blocked/{pipe}", 0) for pipe in ("in", "out"))
        steady = [350 + self.faults.get("drift", 0), *flows]
        return np.column_stack([peak * np.sin(math.tau * 50 * t), np.tile(steady, (len(t), 1))])

    def set(self, name, value):
        self.settings[name] = value

    def inject(self, fault):
        self.faults[fault.label] = fault.severity

    def clear(self, label):
        del self.faults[label]


@dataclass(frozen=True)
class Boiler(Machine):
    faults: tuple = FAULTS
    least_duty: float = 0.5

    kind, rate = "boiler", 500
    settings = (Parameter("duty", SHARE, "of the element", 0.0, 1.0, 1.0),)
    channels = (
        Channel("heating", "A", "the element's current", 10, 20, NOISE, alternating=True),
        Channel("water", "K", "its temperature", 350, 500, NOISE),
        Channel("inflow", "kg/s", "cold water", 5, 10, NOISE),
        Channel("outflow", "kg/s", "hot water", 5, 10, NOISE),
    )

    def start(self, seed, settings=None, standstill=False):
        return BoilerTwin(self.rate, settings or self.default_settings())

    def check(self, settings, faults):
        if settings["duty"] < self.least_duty:
            raise InputError("the water would freeze.")


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(learning, "_POINTS", 1500)
    monkeypatch.setattr(learning, "_TUNING_STEPS", 10)
    monkeypatch.setattr(plots, "draw_map", lambda model, path: None)


def test_severities_run_from_just_past_health_to_each_limit():
    severities = plan_for(Boiler()).severities
    assert severities == {"drift": [(-20, -11), (11, 20)], "blocked": [(1, 3)], "burnt_out": []}


def test_the_command_trains_a_map_that_names_every_declared_fault(tmp_path):
    path = tmp_path / "boiler.safetensors"
    words = ["--machine", f"{__file__}::Boiler", "--runs", "12", "--workers", "1", "-o", str(path)]
    app(["train", "som", *words], standalone_mode=False)
    model = load_model(path)
    faults = "blocked/in", "blocked/out", "burnt_out", "drift"
    assert (model.spec.labels, model.spec.rate) == (("healthy", *faults, "fault"), 500)
    assert model.arrays["bases"] == approx([10 / math.sqrt(2), 350, 5, 5])
    [evaluation] = Card.model_validate(model.spec.training).evaluations
    assert len(evaluation.recalls) == 5 and min(evaluation.recalls.values()) > 0.8


def test_a_machine_with_no_faults_gets_a_healthy_only_map():
    model = train_on_twin(Boiler(faults=()), SomOptions(), runs=4, workers=1)
    assert model.spec.labels == ("healthy", "fault")


@pytest.mark.parametrize(
    ("boiler", "message"),
    [
        (Boiler(least_duty=2), "cannot simulate 'healthy': the water would freeze"),
        (Boiler((FaultKind("drift", "", (), replace(DRIFT, high=math.inf)),)), "finite limits"),
    ],
)
def test_a_machine_whose_runs_cannot_be_drawn_is_refused(boiler, message):
    with pytest.raises(InputError, match=message):
        train_on_twin(boiler, SomOptions(), runs=4, workers=1)


@pytest.mark.parametrize("name", ["induction-1.1kw", "dc-motor", "pmsm-2.2kw"])
def test_no_motor_is_learnt_while_it_stands(name):
    drawn = {each.name for each in plan_for(load_machine(name)).settings}
    assert "load" in drawn and "running" not in drawn
