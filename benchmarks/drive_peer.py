"""Runs motulator for the drive's benchmarks, which start this under the peer's interpreter.

Reads a list of jobs as JSON from its input, and prints their results as JSON.
"""

import json
import math
import sys
import time

import numpy as np
from motulator.common.control import ControlSystem
from motulator.drive import model
from motulator.drive.control import im, sm

STEP = 1e-4


class Playback(ControlSystem):
    def __init__(self, duties):
        super().__init__()
        self.duties = iter([*duties, duties[-1], duties[-1]])

    def __call__(self, _):
        self.t += STEP
        return STEP, next(self.duties)

    def post_process(self):
        return None


def plant(job, delay):
    circuit = job["circuit"]
    if "psi_f" in circuit:
        parameters = model.SynchronousMachinePars(**circuit)
        machine = model.SynchronousMachine(parameters)
    else:
        parameters = model.InductionMachineInvGammaPars(**circuit)
        machine = model.InductionMachine(parameters)
    mechanics = model.MechanicalSystem(J=job["inertia"], B_L=job["friction"])
    mechanics.set_external_load_torque(lambda t: job["load"] * (t >= job["load_from"]))
    if "link" in job:
        converter = model.VoltageSourceConverter()
        bus = model.DiodeBridgeDCBus(**job["link"], converters=[converter])
    else:
        converter, bus = model.VoltageSourceConverter(u_dc=job["dc_link"]), None
    return parameters, model.Drive(machine, mechanics, converter, dc_bus=bus, delay=delay)


def controller(job, parameters):
    """motulator's own current-vector control, with an encoder."""
    kind = sm if "psi_f" in job["circuit"] else im
    own = {} if kind is sm else {"psi_s_nom": job["flux"]}
    settings = kind.CurrentVectorControllerCfg(
        i_s_max=job["current_limit"], k_u=job["margin"], sensorless=False, T_s=STEP, **own
    )
    speed_loop = kind.SpeedController(J=job["inertia"], alpha_s=math.tau * 4)
    inner = kind.CurrentVectorController(parameters, settings)
    system = kind.VectorControlSystem(inner, speed_loop)
    system.set_speed_ref(lambda t: min(max(t - job["wait"], 0) * job["slope"], job["speed"]))
    return system


def run(job):
    parameters, drive = plant(job, delay=0 if "duties" in job else 1)
    control = Playback(job["duties"]) if "duties" in job else controller(job, parameters)
    began = time.process_time()
    result = model.Simulation(drive, control, show_progress=False).simulate(job["seconds"]).mdl
    pace = job["seconds"] / (time.process_time() - began)

    def sampled(values, times):
        return np.interp(times, result.t, values)

    if "duties" in job:
        current = sampled(result.machine.i_s_ab, np.arange(round(1000 * job["seconds"])) / 1000)
        return {"alpha": current.real.round(4).tolist(), "beta": current.imag.round(4).tolist()}
    last = job["seconds"] - STEP * np.arange(2000)
    link = sampled(result.dc_bus.u_dc, last) if "link" in job else job["dc_link"]
    return {
        "pace": pace,
        "current": math.sqrt(np.mean(np.abs(sampled(result.machine.i_s_ab, last)) ** 2) / 2),
        "speed": float(np.mean(sampled(result.mechanics.w_M, last))),
        "link": float(np.mean(link)),
        "ripple": float(np.std(link)),
    }


if __name__ == "__main__":
    print(json.dumps([run(job) for job in json.load(sys.stdin)]))
