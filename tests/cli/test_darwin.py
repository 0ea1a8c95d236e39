"""Pseudo-terminals, with pyserial as on macOS. test_demo.py runs the demo so."""

import subprocess
import sys

import pytest

from rotortwin import api
from rotortwin.store.result_json import result_json
from tests.cli.command import result_in, started
from tests.cli.darwin import as_on_macos
from tests.hil.link_runs import RESET, scenario_with
from tests.hil.runs import write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs pseudo-terminals")


def test_pyserial_alone_cannot_open_a_pty_at_the_default_baud_rate(tmp_path):
    program = "import os, serial; serial.Serial(os.ttyname(os.openpty()[1]), 921600)"
    done = subprocess.run(
        [sys.executable, "-c", program], env=as_on_macos(tmp_path), capture_output=True, text=True
    )
    assert "IOSSIOSPEED" in done.stderr and "Inappropriate ioctl" in done.stderr


def test_a_lockstep_run_with_a_reset_gives_the_same_score_at_the_same_baud_rate(tmp_path):
    options = ["--board", "builtin:som", "--clock", "lockstep", "--seed", 1, "--out", "run"]
    scenario = write(tmp_path, scenario_with(RESET))
    with started(tmp_path, "run", scenario, *options, env=as_on_macos(tmp_path)) as run:
        output = run.communicate()
    assert run.returncode == 0, output
    there = result_in(tmp_path / "run")
    here = result_json(api.run(scenario, "builtin:som", clock="lockstep", seed=1))
    assert there["link"]["board_resets"] == 1
    for key in ("board", "windows", "episodes", "bounds"):
        assert there[key] == here[key]
