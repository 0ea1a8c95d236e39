"""Every benchmark, with the page that has its figures and what it needs to run."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from tests import bearing_rigs, itsc, open_switch


@dataclass(frozen=True)
class Need:
    is_met: Callable[[], object]
    otherwise: str


@dataclass(frozen=True)
class Benchmark:
    command: str
    """A module of this folder, and its arguments."""
    page: str
    """Under docs/."""
    needs: tuple[Need, ...] = ()
    peer: str | None = None
    """The variable that names an interpreter with the peer."""

    @property
    def module(self) -> str:
        return self.command.split()[0]

    def lacks(self) -> list[str]:
        return [need.otherwise for need in self.needs if not need.is_met()]


def _programs(*names: str) -> Need:
    return Need(lambda: all(map(shutil.which, names)), f"it needs {' and '.join(names)}")


LINUX = Need(lambda: sys.platform == "linux", "it needs Linux")
ITSC = Need(itsc.find_folder, itsc.MISSING)
BEARINGS = Need(bearing_rigs.find_folder, bearing_rigs.MISSING)
OPEN_SWITCH = Need(open_switch.folder, open_switch.MISSING)
TORCH = Need(lambda: find_spec("torch"), "it needs the 'train' extra")
PARQUET = Need(lambda: find_spec("pyarrow"), "it needs the 'parquet' extra")
CC = _programs(os.environ.get("CC", "cc").split()[0])
QEMU = _programs("arm-none-eabi-gcc", "qemu-system-arm")

GROUPS = {
    "timing": [
        Benchmark("realtime", "evidence/performance.md", (LINUX,)),
        Benchmark("serve timing", "evidence/performance.md", (LINUX,)),
        Benchmark("plant timing", "evidence/performance.md", (LINUX,)),
        Benchmark("firmware_boards realtime", "evidence/performance.md", (LINUX, CC, QEMU)),
        Benchmark("relay latency", "evidence/protection.md", (LINUX,)),
        Benchmark("start_up", "evidence/performance.md"),
    ],
    "speed": [
        Benchmark("step", "evidence/performance.md", (LINUX, CC)),
        Benchmark("induction", "evidence/performance.md", peer="MOTULATOR_PYTHON"),
        Benchmark("drive", "evidence/performance.md", peer="MOTULATOR_PYTHON"),
        Benchmark("vibration", "evidence/performance.md", (LINUX,)),
        Benchmark("relay speed", "evidence/performance.md", (LINUX, CC)),
        Benchmark("throughput", "evidence/performance.md", (PARQUET,)),
        Benchmark("amb_twin", "evidence/performance.md", peer="ROSS_PYTHON"),
        Benchmark("amb_dictionary --workers 2", "evidence/performance.md", (LINUX,)),
    ],
    "endurance": [
        Benchmark("link_faults", "evidence/link-faults.md", (LINUX, CC)),
        Benchmark("long_recordings", "evidence/performance.md", (LINUX,)),
        Benchmark("long_runs", "evidence/performance.md", (LINUX, CC)),
        Benchmark("serve memory", "evidence/performance.md", (LINUX,)),
        Benchmark("plant memory", "evidence/performance.md", (LINUX,)),
    ],
    "measured": [
        Benchmark("induction_validation", "evidence/induction-motor.md"),
        Benchmark("vibration_validation", "evidence/vibration.md", (BEARINGS,)),
        Benchmark("drive_validation", "evidence/drives.md", (OPEN_SWITCH,)),
        Benchmark("inverter measured", "evidence/models/inverter.md", (OPEN_SWITCH,)),
        Benchmark("monitor", "evidence/monitor.md", (ITSC, LINUX)),
        Benchmark("som_itsc", "evidence/models/som.md", (ITSC,)),
        Benchmark("stator_itsc", "evidence/models/stator.md", (ITSC, TORCH)),
    ],
    "accuracy": [
        Benchmark("power", "evidence/models/power.md"),
        Benchmark("power_drive", "evidence/models/power.md"),
        Benchmark("envelope_drive", "evidence/models/envelope.md"),
        Benchmark("spectral", "evidence/models/spectral.md", (TORCH,)),
        Benchmark("identification_modes", "evidence/models/spectral.md", (TORCH,)),
        Benchmark("stator", "evidence/models/stator.md"),
        Benchmark("inverter delays healthy", "evidence/models/inverter.md"),
        Benchmark("som_faults", "evidence/models/som.md"),
        Benchmark("amb_link", "evidence/magnetic-bearing.md"),
        Benchmark("amb_link --site lab", "evidence/magnetic-bearing.md"),
        Benchmark("identify", "evidence/identify.md"),
        Benchmark("identify_intervals", "evidence/identify.md"),
        Benchmark("identify_bars", "evidence/identify.md"),
        Benchmark("scenarios som-tour --seeds 50", "evidence/models/som.md"),
        Benchmark("scenarios --model som-dc --seeds 15", "evidence/models/som.md"),
        Benchmark("scenarios --model power --seeds 10", "evidence/models/power.md"),
        Benchmark("scenarios --model spectral --seeds 15", "evidence/models/spectral.md"),
        Benchmark("scenarios --model envelope --seeds 20", "evidence/models/envelope.md"),
        Benchmark("scenarios --model inverter --seeds 20", "evidence/models/inverter.md"),
        Benchmark("scenarios --model amb --seeds 15", "evidence/magnetic-bearing.md"),
    ],
    "firmware": [
        Benchmark("firmware_boards sizes", "evidence/firmware.md", (QEMU,)),
        Benchmark("relay qemu", "evidence/protection.md", (QEMU,)),
        Benchmark("firmware_agreement", "evidence/firmware.md", (CC,)),
    ],
    "fairness": [
        Benchmark("fair_scoring generated", "evidence/scoring.md"),
        Benchmark("relay variants", "evidence/protection.md", (LINUX, CC)),
        Benchmark("fair_scoring busy", "evidence/scoring.md", (LINUX,)),
    ],
    "campaigns": [
        Benchmark("campaign_bounds", "evidence/campaigns.md"),
        Benchmark("false_alarms", "evidence/detection-limits.md", (TORCH,)),
        Benchmark("detection_limits", "evidence/detection-limits.md", (TORCH,)),
    ],
    "training": [Benchmark("cards", "evidence/models/som.md", (TORCH,))],
}
BENCHMARKS = [benchmark for group in GROUPS.values() for benchmark in group]
