"""The commands, as a user types them. `linux/` holds what the same commands gave on Linux."""

import json
import re
import shutil
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
from asyncua.sync import Client

HERE = Path(__file__).parent
LINUX = HERE / "linux"
SOM = ("--board", "builtin:som")
LOCKSTEP = ("--clock", "lockstep", "--seed", 1, "--ack-timeout", 60, "--hello-timeout", 60)
ANY_PORTS = ("--opcua-port", 0, "--http-port", 0)
QUIET = "machine: induction-1.1kw\nduration: {}\ntimeline: [{{at: 0 s, commission: 2 s}}]\n"
WRAPPER = """
import ctypes, subprocess, sys
quiet = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
subprocess.Popen([sys._base_executable, "-c", "import time; time.sleep(3600)"], **quiet)
ctypes.windll.kernel32.ExitProcess(0xC0000005)
"""


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def result(folder):
    return json.loads(Path(folder, "result.json").read_bytes())


def rounded(file):
    """The two systems' mathematical libraries may differ in the last digits."""
    return json.loads(file, parse_float=lambda number: float(f"{float(number):.5g}"))


def score(folder):
    whole = rounded(Path(folder, "result.json").read_bytes())
    parts = ("outcome", "windows", "episodes", "false_alarms", "healthy", "bounds")
    return {part: whole[part] for part in parts}


def trials(folder):
    _, *lines = Path(folder, "trials.jsonl").read_bytes().splitlines()
    return sorted(map(rounded, lines), key=lambda trial: trial["key"])


def files(folder):
    found = filter(Path.is_file, Path(folder).rglob("*"))
    return {file.relative_to(folder): file.read_bytes() for file in found}


def read_the_services(command):
    opcua, http = command.wait_until(
        lambda: re.search(r"(opc\.tcp://\S+), .* (http://\S+)\n", command.output)
    ).groups()

    def get(path):
        with urlopen(http + path, timeout=60) as answer:
            return answer.read().decode()

    with Client(opcua, timeout=60, watchdog_intervall=60) as client:
        speed = client.get_node("ns=2;s=Twin.Machine.Speed")
        command.wait_until(lambda: (speed.read_data_value(False).Value.Value or 0) > 100)
    assert "rotortwin_" in get("/metrics")
    assert "<html" in get("/")
    assert json.loads(get("/state.json"))


def test_a_lockstep_run_gives_the_score_of_linux_and_rescore_agrees(rotortwin):
    assert all(
        " " in p and not p.isascii() for p in map(str, (sys.prefix, Path.home(), Path.cwd()))
    )
    run = rotortwin("run", "som-tour", *SOM, *LOCKSTEP, "--serve", *ANY_PORTS, "--out", "my rün")
    assert "kept in my rün\nPASS som-tour" in run.ends_with(0)
    assert score("my rün") == score(LINUX / "run")
    assert "som-tour" in Path("my rün/report.html").read_text("utf-8")

    rotortwin("rescore", "my rün", "--out", "again").ends_with(0)
    assert score("again") == score(LINUX / "run")


def test_wildcards_are_expanded_and_any_letter_can_be_logged(rotortwin):
    for name in ("Ω one.yaml", "模型.yaml"):
        write(name, QUIET.format("4 s"))
    output = rotortwin("run", "*.yaml", *SOM, *LOCKSTEP).ends_with(0)
    assert "PASS Ω one" in output and "PASS 模型" in output


def test_a_campaign_on_two_workers_finds_what_linux_found(rotortwin):
    options = (*SOM, "--workers", 2, "--out", "my rüns")
    rotortwin("campaign", HERE / "small.campaign.yaml", *options).ends_with(0)
    assert trials("my rüns") == trials(LINUX / "campaign") != []


def test_an_interrupted_campaign_keeps_its_runs(rotortwin):
    text = (HERE / "small.campaign.yaml").read_text().replace("runs: 6", "runs: 2000")
    options = (*SOM, "--workers", 1, "--out", "runs")
    campaign = rotortwin("campaign", write("long.yaml", text), *options)
    campaign.wait_until(lambda: "Runs: " in campaign.output)
    campaign.press("Ctrl-Break")
    output = campaign.ends_with(3)
    assert f"the campaign was interrupted.\n{len(trials('runs'))} runs are kept" in output


def test_export_writes_the_files_of_linux(rotortwin):
    rotortwin("export", "som", "--target", "c2000", "--output", "my pröject").ends_with(0)
    assert files("my pröject") == files(LINUX / "c2000") != {}


def test_a_program_in_a_folder_with_spaces_is_a_board(rotortwin):
    board = f"exec:{LINUX / 'host' / 'firmware'}"
    assert " " in board and "\\" in board
    rotortwin("run", "som-tour", "--board", board, *LOCKSTEP, "--out", "run").ends_with(0)
    assert score("run")["windows"] == score(LINUX / "run")["windows"]


def test_what_a_crashed_wrapper_started_ends_with_the_run(rotortwin):
    write("wrapper.py", WRAPPER)
    board = f"exec:'{sys.executable}' wrapper.py"
    run = rotortwin("run", "som-tour", "--board", board, *LOCKSTEP)
    assert "ended with status 0xC0000005" in run.ends_with(3)


def test_serve_answers_until_ctrl_c(rotortwin):
    serve = rotortwin("serve", *ANY_PORTS)
    read_the_services(serve)
    serve.press("Ctrl-C")
    assert ": stopped" in serve.ends_with(0)


def test_a_plant_ends_whole_on_ctrl_c(rotortwin):
    machines = "--machine=Fan=dc-motor", "--machine=Pump=induction-1.1kw"
    serve = rotortwin("serve", *ANY_PORTS, *machines, "--board=Pump=builtin:som", "--out=runs")
    serve.wait_until(lambda: re.search(r"Pump \| +2.000 s", serve.output))
    serve.press("Ctrl-C")
    output = serve.ends_with(0)
    assert "Fan  | free-run: stopped" in output and "Pump | free-run: stopped" in output
    assert Path("runs/Pump/0001-free-run/report.html").exists()


@pytest.mark.parametrize(
    ("key", "board"), [("Ctrl-C", "builtin:som"), ("Ctrl-Break", r"exec:.\board")]
)
def test_an_interrupted_run_ends_whole(rotortwin, key, board):
    shutil.copy(LINUX / "host/firmware.exe", ".")
    write("board.bat", "@firmware.exe\n")
    options = (*LOCKSTEP, "--serve", *ANY_PORTS, "--out", "run")
    run = rotortwin("run", write("long.yaml", QUIET.format("10 h")), "--board", board, *options)
    read_the_services(run)
    run.press(key)
    run.ends_with(3)
    assert result("run")["reasons"] == ["the run was interrupted."]
    assert Path("run/report.html").exists()
