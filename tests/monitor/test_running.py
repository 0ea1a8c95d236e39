"""The real command, with a board on a real port, an OPC UA client, a scraper and a browser."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from asyncua import ua
from asyncua.sync import Client

from tests.browser import chromium
from tests.cli.command import rotortwin, started
from tests.hil.link_runs import posix
from tests.monitor.rig import currents, monitoring, plugged, until

pytestmark = posix
WARY = f"{Path(__file__).parent / 'detectors.py'}::Wary"
PASSWORD = "the operator's own"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitor")
    environment = os.environ | {"ROTORTWIN_PASSWORD": PASSWORD}
    with (
        plugged(folder, currents(0.2)) as board,
        monitoring(folder, WARY, "--settle", "0 s", "--after", "1 s", env=environment) as monitor,
    ):
        monitor.expect("verdict +healthy")
        done = rotortwin(folder, "commission", "pump", "--duration", "1 s")
        assert done.stdout == f"The reference is in {Path('pump/reference.csv')}.\n", done.stderr
        yield folder, board, monitor


@pytest.fixture
def rig(shared):
    yield shared
    _, board, monitor = shared
    board.pull()
    until(lambda: monitor.metrics()["monitor_state", "no_board"])
    board.idle = currents(0.2)
    board.plug()


def judging(monitor, label="healthy"):
    return until(lambda: (found := monitor.metrics())["verdict", label] and found)


def read(client, path):
    data = client.get_node(f"ns=2;s=Twin.{path}").read_data_value(raise_on_bad_status=False)
    return data.Value.Value if data.StatusCode.is_good() else data.StatusCode.name


def test_no_gap_reset_or_pulled_cable_reaches_the_detector_as_a_joint(rig):
    _, board, monitor = rig
    before, piece = judging(monitor), currents(0.6)[7:]
    board.play(3, piece, 500, piece, "reset", piece, 1)
    monitor.expect("The board has reset")
    monitor.expect(r"Samples were lost: 1\.")
    board.pull()
    monitor.expect("no board .*vanished")
    away = until(lambda: (found := monitor.metrics())["monitor_state", "no_board"] and found)
    board.plug()
    after = judging(monitor)
    assert away["verdict", "no_answer"] == 1
    counted = "monitor_gaps_total", "board_resets_total", "monitor_disconnections_total"
    assert [after[name,] - before[name,] for name in counted] == [4, 1, 1]
    assert after["monitor_verdicts_total", "splice"] == 0
    # The same joint, if the board hides it, is one that this detector does find.
    board.play(piece, piece, 1)
    monitor.expect("verdict +splice")


def test_an_alarm_reaches_opc_ua_prometheus_and_the_page_and_none_has_a_truth(rig):
    folder, board, monitor = rig
    board.idle = currents(0.2, weak=0.5)
    judging(monitor, "weak/b")
    saved = folder / monitor.expect(r" saved .*weak-b").split()[-1]
    metrics = monitor.metrics()
    with Client(monitor.opcua, timeout=60) as client, chromium() as browser:
        branches = {
            n.read_browse_name().Name for n in client.get_node("ns=2;s=Twin").get_children()
        }
        assert branches == {"Machine", "Board", "Monitor", "Control", "Alarms", "Verdict"}
        assert read(client, "Board.Verdict") == "weak/b"
        assert read(client, "Board.Severity") == pytest.approx(0.5, abs=0.01)
        assert read(client, "Machine.Ib") == pytest.approx(np.sqrt(2), rel=0.01)
        assert read(client, "Alarms.Verdict.ActiveState.Id") is True
        assert read(client, "Machine.DeviceHealth") == 4  # maintenance required, in NE 107's order
        browser.open(monitor.http)
        browser.wait_for("document.querySelector('#tiles').textContent.includes('weak/b')")
        shown = browser.evaluate("document.body.innerText")
        assert saved.parent.name in shown and "clamp <b>1" in shown and "Spectrum of ia" in shown
        assert not any(word in shown.lower() for word in ("truth", "accuracy", "seed"))
        assert not browser.errors

        board.pull()
        until(lambda: read(client, "Machine.Ib") == "BadNoCommunication")
        assert read(client, "Board.Verdict") == "BadNoCommunication"
        assert read(client, "Monitor.State") == "no_board"
        assert read(client, "Alarms.Verdict.ActiveState.Id") is True  # silence mends nothing
        browser.wait_for("document.querySelector('#tiles').textContent.includes('no board')")
        assert "Spectrum of ia" not in browser.evaluate("document.body.innerText")
    refused = rotortwin(folder, "commission", "pump")
    assert refused.returncode == 3 and "No reference can be taken now" in refused.stderr
    assert metrics["monitor_alarms_total", "weak/b"] == 1
    assert metrics["channel_rms", "ia", "A"] == pytest.approx(np.sqrt(8), rel=0.01)
    assert not {"truth", "accuracy_ratio", "false_alarms_total"} & {key[0] for key in metrics}


def test_only_the_operator_commissions_over_opc_ua(rig):
    *_, monitor = rig
    before = judging(monitor)["monitor_reference_timestamp_seconds",]

    def commission(client, seconds):
        client.get_node("ns=2;s=Twin.Control").call_method("2:Commission", seconds)

    with (
        Client(monitor.opcua, timeout=60) as client,
        pytest.raises(ua.uaerrors.BadUserAccessDenied),
    ):
        commission(client, 1.0)
    operator = Client(monitor.opcua, timeout=60)
    operator.set_user("operator")
    operator.set_password(PASSWORD)
    with operator:
        with pytest.raises(ua.uaerrors.BadInvalidArgument):
            commission(operator, float("nan"))
        commission(operator, 1.0)
        until(lambda: read(operator, "Monitor.Commissioned").timestamp() > before + 1e-3)


def test_a_detector_that_crashes_is_started_again_with_the_reference(rig):
    _, board, monitor = rig
    judging(monitor)
    board.play(5 * currents(0.4))
    monitor.expect("no detector .*exit code 7")
    board.idle = currents(0.2, weak=0.5)
    assert judging(monitor, "weak/b")["monitor_detector_failures_total",] == 1


def test_a_commissioning_that_is_interrupted_replaces_nothing(rig):
    folder, _, monitor = rig
    judging(monitor)
    before = (folder / "pump/reference.csv").read_bytes()
    with started(folder, "commission", "pump", "--duration", "200 s") as command:
        monitor.expect("The next 200 s")
        command.send_signal(signal.SIGINT)
        assert "cancelled" in command.stderr.read()
    monitor.expect("refused .*cancelled. The old one is kept")
    assert (folder / "pump/reference.csv").read_bytes() == before


def test_a_restart_does_not_repeat_a_first_commissioning_that_was_refused(tmp_path):
    with plugged(tmp_path, np.random.default_rng(0).normal(0, 0.02, (1000, 3))) as board:
        with monitoring(tmp_path, WARY, "--commission", "1 s") as monitor:
            monitor.expect("refused .*only noise")
        board.idle = currents(0.2, weak=0.5)
        with monitoring(tmp_path, WARY, "--commission", "1 s") as monitor:
            monitor.expect("verdict +(healthy|splice)")
    assert not (tmp_path / "pump/reference.csv").exists()


def test_a_folder_has_one_monitor_and_a_command_needs_one(rig):
    folder, *_ = rig
    second = rotortwin(folder, "monitor", "pump", "--board", "nothing", "--detector", "stator")
    assert second.returncode == 2 and "another monitor runs in pump" in second.stderr
    nobody = rotortwin(folder, "commission", "fan")
    assert nobody.returncode == 2 and "no monitor runs in fan" in nobody.stderr


def test_a_first_board_that_does_not_suit_the_detector_ends_it(tmp_path):
    with plugged(tmp_path, currents(0.2)), monitoring(tmp_path, "power") as monitor:
        assert monitor.process.wait(120) == 2
        assert "reads 'va', but the board has only ia, ib, ic" in monitor.process.stderr.read()
