"""Runs of a twin on a drive, and what the shipped model says of them."""

from functools import cache

from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.inverter.detector import SAMPLING
from rotortwin.models.inverter.plans import Plan
from rotortwin.models.windows import play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.site import PLANT
from rotortwin.twin.drive.drive import Drive
from rotortwin.twin.induction import InductionMotor

MOTORS = ("vector", "vf", "pmsm")
shipped = cache(lambda: load_model("inverter"))


@cache
def motor_named(name):
    if name == "vf":
        return InductionMotor(motor_named("vector").nameplate, drive=Drive(control="vf"))
    return load_machine({"vector": "drive-2.2kw", "pmsm": "pmsm-2.2kw"}[name])


def currents_of(name, *stretches, seed=1):
    return play(Plan(motor_named(name), stretches).scenario(PLANT), SAMPLING, seed).values


def said_of(currents):
    """Return the place, or else the label, of each verdict."""
    detector = make_detector(shipped())
    return [detector.labels[each.label].split("/")[-1] for each in detector.judge_all(currents)]
