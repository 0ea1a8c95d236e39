"""Campaigns on boards that rotortwin did not make: honest ones, cheats, and ones that go away."""

import shlex
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.campaign.build import Build
from rotortwin.campaign.folder import run_campaign
from rotortwin.campaign.trial_log import Terms, TrialLog, read_trials
from rotortwin.campaign.trials import TrialRunner
from rotortwin.errors import BenchError, InputError
from tests.campaign.on_paper import on_paper, planned
from tests.hil.page_board import Honest
from tests.hil.runs import write

OVERLOADS = """
machine: induction-1.1kw
faults: [{inject: overload, severity: 170..190 %, runs: 7}]
"""


@contextmanager
def always_listening(board):
    """Yield the URL of a board that takes one connection after another, and a list of them."""

    def accept():
        with suppress(OSError):
            while True:
                with server.accept()[0] as host:
                    host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    runs.append(host)
                    board.serve(host.recv, host.sendall)

    with socket.create_server(("127.0.0.1", 0)) as server:
        runs = []
        threading.Thread(target=accept, daemon=True).start()
        yield f"socket://127.0.0.1:{server.getsockname()[1]}", runs


def test_real_boards_share_the_runs_and_must_have_one_firmware(tmp_path):
    campaign = planned(OVERLOADS + "healthy: 5 s")
    with (
        always_listening(Honest()) as (first, on_first),
        always_listening(Honest()) as (second, on_second),
        always_listening(Honest(name="other")) as (third, _),
    ):
        summary = run_campaign(campaign, [first, second], tmp_path / "a")
        assert (summary["outcome"], summary["samples"][0]["caught"]) == ("measured", 7)
        assert len(on_first) + len(on_second) == 8 and on_first and on_second
        with pytest.raises(BenchError, match="this campaign tests"):
            run_campaign(campaign, [first, third], tmp_path / "b")


def summary_of(board, text):
    with always_listening(board) as (url, _):
        return on_paper(planned(text), TrialRunner(url, None, "lockstep", Path()), 1)[0]


class Blind(Honest):
    """Alarms by the time alone."""

    def answer(self, first, _):
        self.say(first, "overload" if self.alarms_at(first / self.rate) else "healthy")


@pytest.mark.parametrize(
    "alarms_at",
    [lambda time: time >= 6.3 or time % 2 > 0.3, lambda time: time >= 6.3 or round(10 * time) % 2],
)
def test_a_board_that_alarms_blindly_catches_every_fault_and_fails(alarms_at):
    board = Blind(alarms_at=alarms_at, rate=100, window=10, period=10)
    summary = summary_of(board, OVERLOADS + "expect: {recall: 60 %, within: 3.5 s}")
    assert summary["samples"][0]["caught"] == 7
    assert [reason.partition(":")[0] for reason in summary["reasons"]] == ["false_alarms"]


def test_a_window_that_is_longer_than_the_time_before_a_fault_is_no_protocol_violation():
    expect = "expect: {recall: 60 %, max_window: 3 s, within: 4 s}"
    summary = summary_of(Honest(rate=200, window=600, period=50), OVERLOADS + expect)
    assert (summary["outcome"], summary["reasons"]) == ("pass", [])


def test_a_port_that_vanishes_after_a_false_alarm_leaves_no_finding():
    class Unplugged(Honest):
        def answer(self, first, _):
            self.say(first, "overload")
            if first > 2000:
                self.unplug()

    def unplug(runs):
        runs[-1].shutdown(socket.SHUT_RDWR)

    with always_listening(board := Unplugged()) as (url, runs), pytest.raises(BenchError):
        board.unplug = partial(unplug, runs)
        on_paper(
            planned("machine: induction-1.1kw\nhealthy: 9 s"),
            TrialRunner(url, None, "lockstep", Path()),
            1,
        )


def test_a_finished_campaign_is_not_given_as_the_result_of_new_firmware(tmp_path):
    campaign = planned("machine: induction-1.1kw\nhealthy: 3 s")
    with always_listening(Honest()) as (url, runs):
        run_campaign(campaign, [url], tmp_path)
        with pytest.raises(InputError, match="has finished"):
            run_campaign(campaign, [url], tmp_path)
        (tmp_path / "campaign.json").unlink()
        assert run_campaign(campaign, [url], tmp_path)["runs"] == len(runs) == 1


@pytest.mark.realtime
def test_a_first_try_that_made_no_run_does_not_spoil_the_folder(tmp_path):
    TrialLog(tmp_path, Terms("digest", 1, "lockstep", "port"))
    TrialLog(tmp_path, terms := Terms("digest", 1, "realtime", "port"))
    assert read_trials(tmp_path)[:2] == (terms, {})


def test_a_programs_arguments_and_a_board_files_terms_are_part_of_the_board(tmp_path, monkeypatch):
    (folder := tmp_path / "my project").mkdir()
    monkeypatch.chdir(folder)
    write(folder, "#!/bin/sh", "detector").chmod(0o755)
    names = [f"exec:{shlex.quote(sys.executable)} detector --level {n}" for n in (3, 5)]
    names += [str(write(folder, f"port: COM5\nlatches: {x}", f"{x}.yaml")) for x in (True, False)]
    assert len({Build(plan_board(name)).fingerprint for name in names}) == 4
    monkeypatch.chdir(tmp_path)  # as a worker may
    assert plan_board("exec:./detector", folder=folder).command == [str(folder / "detector")]
