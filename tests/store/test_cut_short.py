"""A full disk or a killed process leaves a folder that `rescore` reads, and no pass anywhere."""

import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rotortwin import api
from rotortwin.errors import BenchError
from rotortwin.hil.observe import Event, Result, RunInfo
from rotortwin.system.children import living
from tests.cli.command import result_in, started
from tests.hil.page_board import Honest, listening
from tests.hil.runs import BRIEF, TWO_FAULTS, run_against, write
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
KILLED_ON_THE_WAY = """
import os, pathlib, signal, threading, time
def watch(journal=pathlib.Path("run/journal.jsonl")):
    while not (journal.exists() and journal.read_bytes().count(b'"standing"') > 2):
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGKILL)
threading.Thread(target=watch, daemon=True).start()
"""
LIMITED_TO = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, [int(sys.argv.pop(1))] * 2)
"""


def run_under(hardship, *terms, folder, text=BRIEF):
    """Run a board that would pass."""
    program = f"{hardship}\nfrom rotortwin.cli import main\nmain()"
    options = ["--clock", "lockstep", "--out", "run", "--junit", "junit.xml"]
    write(folder, "<testsuites/>", "junit.xml")
    with listening(Honest()) as url:
        arguments = [*terms, "run", write(folder, text), "--board", url, *options]
        command = [sys.executable, "-B", "-c", program, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert "Traceback" not in done.stderr and "PASS" not in done.stdout, done.stderr
    return done


def assert_no_pass(folder, cause):
    result, again = result_in(folder), api.rescore(folder)
    assert result["outcome"] == again.outcome == "error"
    assert cause in result["reasons"][-1] and again.reasons == tuple(result["reasons"])
    assert_nothing_else_says_pass(folder)
    return again


def assert_nothing_else_says_pass(folder):
    for page in folder.glob("report.html"):
        assert '<b id="outcome">error</b>' in page.read_text("utf-8")
    for metrics in folder.glob("metrics.prom"):
        counted = re.findall(r'runs_total{.*outcome="(\w+)".*} 1', metrics.read_text("utf-8"))
        assert counted == ["error"]
    for log in folder.glob("run.log"):
        assert "pass" not in log.read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    "action, name, steps",
    [("subprocess.Popen", "store.writer", 0), ("os.rename", "result.json", 2000)],
    ids=["before its writer starts", "at the last moment"],
)
def test_a_killed_run_never_passes(tmp_path, action, name, steps):
    assert run_under(KILLED_AT, action, name, folder=tmp_path).returncode == -signal.SIGKILL
    assert assert_no_pass(tmp_path / "run", "did not finish").timing.steps == steps
    assert not any(tmp_path.glob("**/*.xml")) and not any(tmp_path.glob("run/*.prom"))


def test_a_run_killed_on_the_way_is_scored_as_far_as_it_came(tmp_path):
    assert run_under(KILLED_ON_THE_WAY, folder=tmp_path, text=HOURS).returncode == -signal.SIGKILL
    again = assert_no_pass(tmp_path / "run", "did not finish")
    assert again.score.windows.correct == again.score.windows.judged > 0
    assert not any(tmp_path.glob("**/*.xml")) and not any(tmp_path.glob("run/*.prom"))


@pytest.mark.parametrize("limit, cause", [(9_001, "the run to"), (500_000, "report.html")])
def test_a_file_that_finds_no_room_is_an_error_everywhere(tmp_path, limit, cause):
    run_against(tmp_path, Honest(), BRIEF)  # fills numba's cache, which the limit would hit first
    assert run_under(LIMITED_TO, limit, folder=tmp_path).returncode == 3
    assert cause in result_in(tmp_path / "run")["reasons"][0]
    assert api.rescore(tmp_path / "run").outcome == "error"
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"
    assert not any(tmp_path.glob("**/*.part"))
    assert_nothing_else_says_pass(tmp_path / "run")


@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "unbuffered"])
@pytest.mark.parametrize("output", ["a full disk", "a closed pipe"])
def test_output_that_cannot_be_written_is_not_blamed_on_the_board(tmp_path, output, unbuffered):
    keep(tmp_path, Honest(), BRIEF)
    unread, pipe = os.pipe()
    os.close(unread)
    with Path("/dev/full").open("wb") as full, os.fdopen(pipe, "wb") as closed:
        streams = dict.fromkeys(("stdout", "stderr"), full if output == "a full disk" else closed)
        environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        assert started(tmp_path, "rescore", "run", env=environment, **streams).wait() == 3


def is_greeted(update):
    return isinstance(update, RunInfo) and update.identity


def signal_the_writer(number, when, resume_after=None):
    """Return an observer that does so once."""
    before, sent = set(living), []

    def observe(update):
        if when(update) and not sent:
            (writer,) = living - before
            assert b"store.writer" in Path(f"/proc/{writer}/cmdline").read_bytes()
            sent.append(os.kill(writer, number))
            if resume_after:
                threading.Timer(resume_after, os.kill, [writer, signal.SIGCONT]).start()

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
def test_a_killed_writer_ends_the_run_as_an_error(tmp_path, when, text):
    observers = [signal_the_writer(signal.SIGKILL, when)]
    assert keep(tmp_path, Honest(), text, observers=observers).timing.steps < 100_000
    assert_no_pass(tmp_path / "run", "its writer was killed")


@pytest.mark.realtime
def test_a_disk_that_hangs_ends_a_real_time_run_once_the_backlog_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr("rotortwin.hil.feed.MAX_WAITING", 10_000)
    board = Honest(rate=10_000, window=1000, period=1000)
    observers = [signal_the_writer(signal.SIGSTOP, is_greeted)]
    assert keep(tmp_path, board, HOURS, "realtime", observers=observers).timing.steps < 10_000
    assert_no_pass(tmp_path / "run", "the disk does not keep up")


def test_a_lockstep_run_waits_for_a_slow_disk(tmp_path, monkeypatch):
    for module in ("bench", "hil.feed"):
        monkeypatch.setattr(f"rotortwin.{module}.MAX_WAITING", 20_000)
    monkeypatch.setattr("rotortwin.hil.journal._CHUNK_BYTES", 2_000)
    observers = [signal_the_writer(signal.SIGSTOP, is_greeted, resume_after=1)]
    assert keep(tmp_path, Honest(), TWO_FAULTS, observers=observers).outcome == "pass"
    assert (tmp_path / "run" / "samples.bin").stat().st_size == 20 * 1000 * 3 * 2
    assert "pass" in (tmp_path / "run" / "run.log").read_text("utf-8").splitlines()


@pytest.mark.parametrize("journal", [None, b"", b'{"record": "ru'])
def test_a_folder_cut_off_in_its_first_bytes_is_a_bench_error(tmp_path, journal):
    (tmp_path / "result.json").touch()
    if journal is not None:
        (tmp_path / "journal.jsonl").write_bytes(journal)
    with pytest.raises(BenchError, match="nothing to score"):
        api.rescore(tmp_path)
