import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from tests.cli.command import result_in, rotortwin, started
from tests.hil.page_board import LOG, Honest, listening
from tests.hil.runs import BRIEF, write

SOM = ("--board", "builtin:som")
LOCKSTEP = ("--clock", "lockstep")
on_linux = pytest.mark.skipif(not Path("/proc/self").exists(), reason="finds processes in /proc")


def test_a_pass_exits_0_and_leaves_a_whole_run_folder_that_is_never_overwritten(tmp_path):
    arguments = ("run", "som-tour", *SOM, *LOCKSTEP, "--seed", 3, "--out", "run one")
    done = rotortwin(tmp_path, *arguments)
    folder = tmp_path / "run one"
    result = result_in(folder)
    assert (done.returncode, result["outcome"], result["reasons"]) == (0, "pass", [])
    assert done.stdout.endswith("PASS som-tour\n")
    assert (result["format"], result["seed"], result["clock"]) == (1, 3, "lockstep")
    assert (result["board"]["kind"], result["board"]["virtual"]) == ("builtin", True)
    assert any("compute time was not tested" in note for note in result["notes"])
    windows = result["windows"]
    assert sum(sum(row.values()) for row in windows["confusion"].values()) == windows["judged"]
    assert result["timing"]["steps"] == 30_000 and result["timing"]["late_steps"] is None
    log = (folder / "run.log").read_text("utf-8")
    assert all(f"truth    {episode['label']}" in log for episode in result["episodes"])
    assert "rotortwin_verdicts_total" in (folder / "metrics.prom").read_text("utf-8")

    again = rotortwin(tmp_path, *arguments)
    assert (again.returncode, result_in(folder)) == (2, result)
    assert "already holds a run" in again.stderr


def test_several_scenarios_get_a_folder_each_and_one_failure_exits_1(tmp_path):
    (tmp_path / "other").mkdir()
    write(tmp_path, BRIEF)
    write(tmp_path / "other", BRIEF.replace("overload, severity: 180 %", "broken_bar, severity: 1"))
    write(tmp_path, "port: builtin:som\nbaud: 230400", "board.yaml")
    files = ("scenario.yaml", "other/scenario.yaml")
    done = rotortwin(tmp_path, "run", *files, "--board", "board.yaml", *LOCKSTEP, "--seed", 1)
    results = [result_in(folder) for folder in sorted(tmp_path.glob("runs/*/*/"))]
    assert done.returncode == 1
    assert [result["outcome"] for result in results] == ["pass", "fail"]
    assert results[0]["board"]["baud"] == 230_400
    assert "within: broken_bar at 0.5 s was not detected." in done.stdout


@pytest.mark.parametrize("command", [("run", *SOM), ("check",), ("simulate", "-o", "s.csv")])
def test_a_bad_scenario_exits_2_with_its_file_line_and_cause(tmp_path, command):
    write(tmp_path, BRIEF.replace("overload", "overlaod"), "bad.yaml")
    done = rotortwin(tmp_path, *command, "bad.yaml")
    assert done.returncode == 2
    assert done.stderr.startswith("bad.yaml:5: unknown fault 'overlaod'")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.yaml"]


def test_a_missing_port_exits_3(tmp_path):
    done = rotortwin(tmp_path, "run", "som-tour", "--board", tmp_path / "ttyUSB9", "--out", "run")
    assert (done.returncode, result_in(tmp_path / "run")["outcome"]) == (3, "error")
    assert "cannot open" in done.stdout and "ttyUSB9" in done.stdout


def test_text_from_a_board_stays_text(tmp_path):
    class Rude(Honest):
        name = "[bold]\x1b[2J"

        def answer(self, first, label):
            self.send(LOG, b"[/red]\x1b]0;title\x07\npass")
            self.say(first, label)

    with listening(Rude()) as url:
        file = write(tmp_path, BRIEF, "[red]x.yaml")
        done = rotortwin(tmp_path, "run", file, "--board", url, *LOCKSTEP, "--out", "run")
    log = (tmp_path / "run" / "run.log").read_text("utf-8")
    assert done.returncode == 0
    assert "\x1b" not in done.stdout + done.stderr + log
    assert r"[/red]\x1b]0;title\x07\npass" in done.stderr and "PASS [red]x" in done.stdout


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [Path("/proc", child) for task in tasks for child in task.read_text().split()]


def is_running(process):
    try:
        return (process / "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@on_linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_run_leaves_an_error_and_no_process(tmp_path, name):
    serve = ("--serve", "--opcua-port", 0, "--http-port", 0)
    arguments = ("run", "som-tour", *SOM, *serve, "--out", "run")
    process = started(tmp_path, *arguments, start_new_session=True)
    assert "truth" in process.stderr.readline()
    children = children_of(process.pid)
    assert len(children) == 4
    os.killpg(process.pid, getattr(signal, name))  # to the whole group, as a terminal does
    _, errors = process.communicate(timeout=60)
    result = result_in(tmp_path / "run")
    assert result["outcome"] == "error"
    assert "Traceback" not in errors
    if name == "SIGKILL":
        patience = time.monotonic() + 30
        while any(map(is_running, children)) and time.monotonic() < patience:
            time.sleep(0.05)
    else:
        assert (process.returncode, result["reasons"]) == (3, ["the run was interrupted."])
    assert not any(map(is_running, children))


def test_simulate_writes_si_columns_and_keeps_an_existing_file(tmp_path):
    arguments = ("simulate", write(tmp_path, BRIEF), "-o", "s.csv", "--seed", 1)
    assert rotortwin(tmp_path, *arguments).returncode == 0
    table = np.genfromtxt(tmp_path / "s.csv", delimiter=",", names=True, dtype=None)
    assert table.dtype.names[:6] == ("t_s", "ia", "ib", "ic", "speed", "torque")
    assert table["t_s"] == pytest.approx(np.arange(20_000) / 10_000)
    assert np.flatnonzero(table["label"] == "overload")[[0, -1]].tolist() == [5000, 12_999]
    assert table["ia"][:5000].std() == pytest.approx(2.5, rel=0.06)
    assert table["speed"][:5000].mean() == pytest.approx(1445 * np.pi / 30, rel=0.01)
    assert rotortwin(tmp_path, *arguments).returncode == 2


def test_check_and_list_know_what_is_built_in(tmp_path):
    checked = rotortwin(tmp_path, "check", "som-tour", "induction-1.1kw", "som")
    assert checked.returncode == 0 and checked.stdout.count(": ok") == 3
    listed = rotortwin(tmp_path, "list").stdout
    assert all(name in listed for name in ("som-tour", "induction-1.1kw", "builtin:som"))
    assert "winding_short" in rotortwin(tmp_path, "list", "induction-1.1kw").stdout
