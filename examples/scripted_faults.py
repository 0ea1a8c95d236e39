"""Scenarios that react to the board and to the machine.

rotortwin run examples/scripted_faults.py --board builtin:som --clock lockstep
"""

from rotortwin.api import Rig, scenario

EXPECT = {"identify": "place", "within": "0.6 s", "settle": "0.5 s"}


@scenario(machine="induction-1.1kw", duration="25 s", expect=EXPECT)
def one_fault_after_another(rig: Rig):
    """Each fault comes a drawn time after the board has recovered from the last."""
    faults = [("open_phase/a..c", None), ("voltage_sag/a..c", "30..50 %"), ("overload", "170 %")]
    rig.random.shuffle(faults)
    rig.set(load="60..90 %")
    for fault, severity in faults:
        yield rig.wait("1..4 s")
        label = rig.inject(fault, severity)
        said = yield rig.verdict(label, timeout="1 s")
        assert said, f"the board did not identify {label}"
        yield rig.wait("1..2 s")
        rig.clear()
        yield rig.verdict("healthy", timeout="1 s")


@scenario(machine="induction-1.1kw", duration="10 s", expect=EXPECT)
def a_creeping_overload(rig: Rig):
    """The load creeps up until the motor is down to 1400 rpm. By then the board must know."""
    yield rig.wait("1..3 s")
    rig.inject("overload", "190 %", ramp="3 s")
    speed = yield rig.signal("speed", below="1400 rpm", timeout="4 s")
    assert speed, "the motor did not slow down"
    assert (yield rig.verdict("overload", timeout="0.3 s")), "the board has not noticed"
