import json
import shutil
import struct
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rotortwin import api
from rotortwin.errors import InputError
from rotortwin.hil.observe import Event
from rotortwin.report.junit import write_junit
from rotortwin.store.result_json import result_json
from rotortwin.store.stored_run import StoredRun
from tests.cli.command import result_in, rotortwin
from tests.hil.page_board import SAMPLES, Honest, Slow
from tests.hil.runs import BRIEF, TWO_FAULTS
from tests.report.kept import keep


class Restless(Honest):
    """Skips, repeats, misjudges and resets."""

    name = '<b>"R&D"\x00\x1b'

    def answer(self, first, label):
        if first == 9000:
            self.session = None
        for _ in range(0 if first % 1700 == 0 else 1 + (first % 900 == 0)):
            self.say(first, "overload" if first == 1200 else label, severity=1.5)


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder, board = tmp_path_factory.mktemp("kept"), Honest()
    assert keep(folder, board, TWO_FAULTS).outcome == "pass"
    return folder / "run", board


@pytest.mark.parametrize(
    "board, text, clock, outcome",
    [
        (Restless(), TWO_FAULTS, "lockstep", "fail"),
        (Slow(), BRIEF, "realtime", "pass"),
        (Honest(bits=24), BRIEF, "lockstep", "error"),
    ],
)
def test_a_stored_run_gives_the_same_result(tmp_path, board, text, clock, outcome):
    assert keep(tmp_path, board, text, clock).outcome == outcome
    assert result_json(api.rescore(tmp_path / "run")) == result_in(tmp_path / "run")


def test_an_interrupted_run_gives_the_same_error(tmp_path):
    stop = threading.Event()
    observers = [lambda update: isinstance(update, Event) and update.time > 9 and stop.set()]
    assert keep(tmp_path, Honest(), TWO_FAULTS, stop=stop, observers=observers).outcome == "error"
    assert result_json(api.rescore(tmp_path / "run")) == result_in(tmp_path / "run")


def test_other_expectations_give_what_a_run_with_them_gives(kept, tmp_path):
    expect = {"identify": "place", "settle": "0.2 s", "within": "100 ms"}
    afresh = keep(tmp_path, Honest(), f"{TWO_FAULTS}expect: {json.dumps(expect)}")
    again = api.rescore(kept[0], expect)
    assert (again.outcome, again.reasons, again.score) == ("fail", afresh.reasons, afresh.score)
    with pytest.raises(InputError, match="Did you mean 'within'"):
        api.rescore(kept[0], {"withn": "1 s"})


def test_the_folder_has_the_samples_that_the_board_got_and_the_bytes_that_it_sent(kept):
    folder, board = kept
    words = b"".join(payload[5:] for kind, payload in board.heard if kind == SAMPLES)
    assert (folder / "samples.bin").read_bytes() == words
    counts = struct.unpack_from("<3H", words, 6 * 777)
    assert StoredRun(folder).samples(777, 778).tolist() == [[(n / 2048 - 1) * 40 for n in counts]]
    assert b"honest" in (folder / "board.bin").read_bytes()


def test_a_journal_cut_off_anywhere_is_read_and_never_passes(kept, tmp_path):
    journal = (kept[0] / "journal.jsonl").read_bytes()
    whole_from, last_page = journal.index(b"\n") + 1, journal.rindex(b'\n{"record": "run"')
    steps = set()
    for size in [*range(whole_from, last_page, 1499), last_page]:
        (tmp_path / "journal.jsonl").write_bytes(journal[:size])
        result = api.rescore(tmp_path)
        assert result.outcome == "error" and "did not finish" in result.reasons[0]
        steps.add(result.timing.steps)
    assert len(steps) > 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full for a full disk")
def test_a_full_disk_is_a_bench_error(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "samples.bin").symlink_to("/dev/full")
    result = keep(tmp_path, Honest(), BRIEF)
    assert result.outcome == result_in(tmp_path / "run")["outcome"] == "error"
    assert "No space left" in result.reasons[0]
    assert api.rescore(tmp_path / "run").outcome == "error"


def test_a_damaged_journal_names_its_line(kept, tmp_path):
    lines = (kept[0] / "journal.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "journal.jsonl").write_bytes(b"".join([*lines[:9], b"{oops\n", *lines[9:]]))
    with pytest.raises(InputError, match=r"journal\.jsonl:10: "):
        api.rescore(tmp_path)


def test_the_command_judges_anew_and_leaves_the_run_as_it_was(kept, tmp_path):
    shutil.copytree(kept[0], tmp_path / "run")
    before = {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    options = ("--expect", "within=1 ms", "--out", "strict", "--junit", "j.xml")
    done = rotortwin(tmp_path, "rescore", "run", *options)
    assert (done.returncode, result_in(tmp_path / "strict")["outcome"]) == (1, "fail")
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("failures") == "1"
    assert before == {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir()}


def test_junit_tells_a_boards_failure_from_the_benchs_and_keeps_text_as_text(kept, tmp_path):
    missing = api.run("som-tour", str(tmp_path / "ttyUSB9"))
    failed = keep(tmp_path, Restless(), TWO_FAULTS)
    write_junit([api.rescore(kept[0]), failed, missing], tmp_path / "j.xml")
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [case[0].tag for case in root.iter("testcase")] == ["system-out", "failure", "error"]
    assert "false_alarms: 1 raised" in root[1].find("testcase/failure").get("message")
    named = {each.get("name"): each.get("value") for each in root[1].iter("property")}
    assert (named["seed"], named["firmware_name"]) == ("1", r'<b>"R&D"\x00\x1b')
    assert len(named["scenario_sha256"]) == 64 and named["rotortwin"]
