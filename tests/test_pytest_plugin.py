import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from tests.hil.runs import BRIEF, write

EXAMPLES = Path(__file__).parents[1] / "examples"
SOM = ("--rotortwin-board", "builtin:som", "--rotortwin-clock", "lockstep")


def pytest_in(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_the_examples_pass_and_keep_their_runs(tmp_path):
    options = ("--rotortwin-seed", 1, "--rotortwin-out", "runs", "--junit-xml", "j.xml")
    # A copy, as a user has it: without this project's pytest configuration.
    examples = shutil.copytree(EXAMPLES, tmp_path / "examples")
    done = pytest_in(tmp_path, examples, *SOM, *options)
    assert "4 passed" in done.stdout, done.stdout
    assert len(list(tmp_path.glob("runs/*/result.json"))) == 4
    seeds = ElementTree.parse(tmp_path / "j.xml").findall(".//property[@name='seed']")
    assert [seed.get("value") for seed in seeds] == ["1"] * 4


def test_a_failure_reads_like_the_closing_table_and_bad_input_is_an_error(tmp_path):
    write(
        tmp_path, BRIEF.replace("overload", "broken_bar").replace("180 %", "1"), "a.scenario.yaml"
    )
    write(tmp_path, BRIEF.replace("2 s", "2", 1), "b.scenario.yaml")
    write(tmp_path, "not: ours", "test_other.yaml")
    done = pytest_in(tmp_path, *SOM, "--rotortwin-seed", 1)
    assert "1 failed, 1 error" in done.stdout
    assert "within: broken_bar at 0.5 s was not detected." in done.stdout
    assert "the board said" in done.stdout and "b.scenario.yaml:3: duration" in done.stdout
    assert ".py:" not in done.stdout


def test_with_no_board_named_nothing_passes_or_skips(tmp_path):
    write(tmp_path, BRIEF, "a.scenario.yml")
    done = pytest_in(tmp_path)
    assert done.returncode == 1 and "no board is named" in done.stdout


def test_a_scenario_keeps_its_marks_and_is_not_lost_under_them(tmp_path):
    test = """
import pytest
from rotortwin.api import scenario

def waiting(rig):
    yield rig.wait(1)

motor = scenario(machine="dc-motor", duration="2 s")
test_nightly = pytest.mark.nightly(motor(waiting))
test_skipped = pytest.mark.nightly(pytest.mark.skipif(True, reason="no rig")(motor(waiting)))
test_other = motor(waiting)
"""
    write(tmp_path, test, "test_marked.py")
    done = pytest_in(tmp_path, "-m", "nightly", "-W", "ignore")
    assert "1 skipped, 1 deselected, 1 error" in done.stdout, done.stdout


def test_unused_the_plugin_imports_nothing_else(tmp_path):
    test = """
import sys
def test_modules():
    ours = {name for name in sys.modules if name.startswith(("rotortwin", "numpy"))}
    assert ours == {"rotortwin", "rotortwin.pytest_plugin"}
"""
    write(tmp_path, test, "test_modules.py")
    assert "1 passed" in pytest_in(tmp_path).stdout
