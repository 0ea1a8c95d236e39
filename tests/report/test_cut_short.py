"""A full disk or a killed process leaves a folder that `rescore` reads, and no pass anywhere."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rotortwin import api
from rotortwin.errors import BenchError
from rotortwin.hil.children import living
from rotortwin.hil.observe import Event, Result, RunInfo
from tests.cli.command import result_in
from tests.hil.exam import BRIEF, TWO_FAULTS, examine, write
from tests.hil.page_board import Honest, listening
from tests.report.kept import keep

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, limits and /proc")

HOURS = "machine: induction-1.1kw\nduration: 2 h\n"

# The real command, which kills itself just before it first does that to a file of that name.
KILLED_AT = """
import os, signal, sys
action, name = sys.argv.pop(1), sys.argv.pop(1)
def watch(event, arguments):
    if event == action and any(name in str(each) for each in arguments[:2]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
"""
LIMITED_TO = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, [int(sys.argv.pop(1))] * 2)
"""


def run_under(hardship, *terms, folder):
    """Run a board that would pass."""
    program = f"{hardship}\nfrom rotortwin.cli import main\nmain()"
    options = ["--clock", "lockstep", "--out", "run", "--junit", "junit.xml"]
    write(folder, "<testsuites/>", "junit.xml")
    with listening(Honest()) as url:
        arguments = [*terms, "run", write(folder, BRIEF), "--board", url, *options]
        command = [sys.executable, "-B", "-c", program, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert "Traceback" not in done.stderr and "PASS" not in done.stdout, done.stderr
    return done


def assert_no_pass(folder, cause):
    result, again = result_in(folder), api.rescore(folder)
    assert result["outcome"] == again.outcome == "error"
    assert cause in result["reasons"][-1] and again.reasons == tuple(result["reasons"])
    for page in folder.glob("*.html"):
        assert '<b id="outcome">error</b>' in page.read_text("utf-8")
    return again


@pytest.mark.parametrize(
    "action, name, steps",
    [("subprocess.Popen", "report.recorder", 0), ("os.rename", "result.json", 2000)],
    ids=["before its recorder starts", "at the last moment"],
)
def test_a_killed_run_never_passes(tmp_path, action, name, steps):
    assert run_under(KILLED_AT, action, name, folder=tmp_path).returncode == -signal.SIGKILL
    assert assert_no_pass(tmp_path / "run", "did not finish").timing.steps == steps
    assert not any(tmp_path.glob("**/*.xml")) and not any(tmp_path.glob("run/*.prom"))


@pytest.mark.parametrize("limit, cause", [(9_001, "the run to"), (500_000, "report.html")])
def test_a_file_that_finds_no_room_is_an_error_everywhere(tmp_path, limit, cause):
    examine(tmp_path, Honest(), BRIEF)  # fills numba's cache, which the limit would hit first
    assert run_under(LIMITED_TO, limit, folder=tmp_path).returncode == 3
    assert cause in result_in(tmp_path / "run")["reasons"][0]
    assert api.rescore(tmp_path / "run").outcome == "error"
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"
    assert not any(tmp_path.glob("**/*.part"))


def is_greeted(update):
    return isinstance(update, RunInfo) and update.identity


def signal_the_recorder(number, when, resume_after=None):
    """Return an observer that does so once."""
    before, sent = set(living), []

    def observe(update):
        if when(update) and not sent:
            (recorder,) = living - before
            assert b"recorder" in Path(f"/proc/{recorder}/cmdline").read_bytes()
            sent.append(os.kill(recorder, number))
            if resume_after:
                threading.Timer(resume_after, os.kill, [recorder, signal.SIGCONT]).start()

    return observe


@pytest.mark.parametrize(
    "when, text",
    [
        (is_greeted, HOURS),
        (lambda update: isinstance(update, Event) and update.time > 9, TWO_FAULTS),
        (lambda update: isinstance(update, Result), BRIEF),
    ],
    ids=["before the first page", "on the way", "at the end"],
)
def test_a_killed_recorder_ends_the_run_as_an_error(tmp_path, when, text):
    observers = [signal_the_recorder(signal.SIGKILL, when)]
    assert keep(tmp_path, Honest(), text, observers=observers).timing.steps < 100_000
    assert_no_pass(tmp_path / "run", "its writer was killed")


def test_a_disk_that_hangs_ends_a_real_time_run_once_the_backlog_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr("rotortwin.hil.feed.MAX_WAITING", 10_000)
    board = Honest(rate=10_000, window=1000, period=1000)
    observers = [signal_the_recorder(signal.SIGSTOP, is_greeted)]
    assert keep(tmp_path, board, HOURS, "realtime", observers=observers).timing.steps < 10_000
    assert_no_pass(tmp_path / "run", "the disk does not keep up")


def test_a_lockstep_run_waits_for_a_slow_disk(tmp_path, monkeypatch):
    for module in ("bench", "hil.feed"):
        monkeypatch.setattr(f"rotortwin.{module}.MAX_WAITING", 20_000)
    monkeypatch.setattr("rotortwin.hil.journal._PAGE_BYTES", 2_000)
    observers = [signal_the_recorder(signal.SIGSTOP, is_greeted, resume_after=1)]
    assert keep(tmp_path, Honest(), TWO_FAULTS, observers=observers).outcome == "pass"
    assert (tmp_path / "run" / "samples.bin").stat().st_size == 20 * 1000 * 3 * 2


@pytest.mark.parametrize("journal", [None, b"", b'{"record": "ru'])
def test_a_folder_cut_off_in_its_first_bytes_is_a_bench_error(tmp_path, journal):
    (tmp_path / "result.json").touch()
    if journal is not None:
        (tmp_path / "journal.jsonl").write_bytes(journal)
    with pytest.raises(BenchError, match="nothing to score"):
        api.rescore(tmp_path)
