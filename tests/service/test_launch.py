"""The service process beside a run."""

import os
import signal
import socket
import time
from urllib.request import urlopen

import pytest
from asyncua.sync import Client

from rotortwin.boards.attach import plan_board
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.observe import MachineInfo, Snapshot
from rotortwin.hil.run import RunOptions, run
from rotortwin.report.metrics import metrics_text
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.service.launch import services
from rotortwin.service.messages import MachineSetup, ServiceOptions
from rotortwin.service.process import listen

FREE = {"opcua_port": 0, "http_port": 0}


def test_the_default_is_to_listen_on_loopback_only():
    with listen(ServiceOptions().host, 0, "a test", "") as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("name", ["opcua", "http"])
def test_a_port_in_use_is_a_clear_error(name):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        options = ServiceOptions(**FREE | {f"{name}_port": port})
        cause = f"port {port} on 127.0.0.1, .* is in use.* --{name}-port"
        with pytest.raises(BenchError, match=cause), services(options):
            pass


def test_what_is_no_host_name_is_bad_input():
    with pytest.raises(InputError, match="no such host"):
        listen("a..b", 0, "a test", "")


def scrape_until(served, holds):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            with urlopen(f"{served.http_url}/metrics") as answer:
                if holds(text := answer.read().decode()):
                    return text
        except OSError:
            pass
        time.sleep(0.1)
    raise TimeoutError


def test_a_service_sees_a_run_and_its_death_costs_the_next_run_nothing(caplog):
    scenario, board = load_scenario("som-tour"), plan_board("builtin:som")

    def play(*observers):
        with board.attach() as attached:
            return run(scenario, attached, RunOptions("lockstep", 1, 60, 60, observers))

    with services(
        ServiceOptions(**FREE), [MachineSetup(machine=MachineInfo.of(scenario.machine))]
    ) as served:
        watched = play(served.observer())
        assert scrape_until(served, lambda text: '"pass"} 1.0' in text) == metrics_text(watched)
        with Client(served.opcua_url, timeout=60) as client:
            judged = client.get_node("ns=2;s=Twin.Score.Judged").read_value()
        assert judged == watched.score.windows.judged

        first, victims = served.pid, [served.pid]

        def kill(update):
            if isinstance(update, Snapshot) and victims:
                os.kill(victims.pop(), signal.SIGTERM)

        unwatched = play(served.observer(), kill)
        assert (unwatched.outcome, unwatched.score) == ("pass", watched.score)
        scrape_until(served, lambda _: served.pid != first and "started again" in caplog.text)
    assert served._process.returncode is not None
