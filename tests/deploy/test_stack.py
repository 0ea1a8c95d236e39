"""Compose's twin and Prometheus, run as local processes."""

import json
import math
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from rotortwin.bench import run_board
from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.service.launch import services
from rotortwin.service.messages import MachineSetup, ServiceOptions
from tests.deploy import stack
from tests.deploy.stack import DASHBOARD, DEPLOY, SERIAL, composed, eventually, free_port, get
from tests.hil.page_board import Honest, listening
from tests.hil.runs import TWO_FAULTS, write
from tests.opcua.parts import run_info, snapshot


@dataclass
class Running:
    prometheus: stack.Prometheus
    twin_port: int
    spare_port: int
    """Scraped too, for a test's own run."""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("stack"), (free_port(), free_port())
    with (
        stack.prometheus(composed()["prometheus"], folder, ports) as prometheus,
        stack.twin(composed()["twin"], folder, ports[0]),
    ):
        yield Running(prometheus, *ports)


class Flawed(Honest):
    """Blind to an overload, with one false alarm and three verdicts left out."""

    def answer(self, first, label):
        if first == 1300:
            self.say(first, "open_phase")
        elif not 19_000 <= first < 19_300:
            self.say(first, "healthy" if label == "overload" else label)


def test_what_prometheus_scrapes_of_a_run_equals_its_result_json(running, tmp_path):
    def scraped(series, *labels):
        name, _, more = series.partition(" ")
        query = f'rotortwin_{name}{{instance="127.0.0.1:{running.spare_port}", {more}}}'
        found = running.prometheus.values(query, *labels)
        assert found, query
        return {key: value for key, value in found.items() if value} if labels else found[()]

    def has_ended():
        assert scraped("runs_total", "outcome") == {("fail",): 1}

    scenario = load_scenario(write(tmp_path, TWO_FAULTS + "expect: {control: false}"))
    options = ServiceOptions(opcua_port=0, http_port=running.spare_port)
    with services(options) as served, listening(Flawed()) as url:
        lockstep = RunOptions("lockstep", seed=1, observers=[served.observer()], ack_timeout=60)
        run_board(scenario, plan_board(url), tmp_path / "run", lockstep)
        result = json.loads((tmp_path / "run/result.json").read_text())
        windows, episodes = result["windows"], result["episodes"]
        assert (result["outcome"], result["false_alarms"], windows["no_answer"]) == ("fail", 1, 3)
        eventually(has_ended)

        assert scraped("verdicts_total", "actual", "predicted") == {
            (actual, predicted): count
            for actual, row in windows["confusion"].items()
            for predicted, count in row.items()
        }
        assert scraped("windows_total", "state") == {
            (state,): windows[state] for state in ("judged", "transitional", "unscored")
        }
        assert scraped("episodes_total", "label", "result") == Counter(
            (e["label"], "identified" if e["identified"] else "missed") for e in episodes
        )
        counts = {
            "correct_windows_total": windows["correct"],
            "unanswered_windows_total": windows["no_answer"],
            "accuracy_ratio": windows["accuracy"],
            "false_alarms_total": result["false_alarms"],
            "healthy_seconds_total": result["healthy"]["shown_s"],
            "detection_delay_seconds_count": sum(e["detected"] for e in episodes),
            "detection_delay_seconds_sum": sum(e["detection_delay_s"] or 0 for e in episodes),
            "identification_delay_seconds_sum": sum(e["delay_s"] or 0 for e in episodes),
            "steps_total": result["timing"]["steps"],
            "link_frames_sent_total": result["link"]["frames_sent"],
            "link_frames_lost_total": result["link"]["frames_lost"],
        }
        assert {name: scraped(name) for name in counts} == counts

    stored = (tmp_path / "run/metrics.prom").read_bytes()
    lint = subprocess.run([stack.program("promtool"), "check", "metrics"], input=stored)
    assert lint.returncode == 0


def test_the_serial_override_scores_a_board_on_a_device_and_stops_cleanly(tmp_path):
    def has_verdicts():
        metrics = get(f"http://127.0.0.1:{port}/metrics")
        assert 'rotortwin_board_info{kind="port",virtual="false"} 1' in metrics
        assert re.search(r"^rotortwin_correct_windows_total [1-9]", metrics, re.MULTILINE)

    port, service = free_port(), composed(SERIAL)["twin"]
    (device,) = stack.mounts(service, "devices")
    with (
        plan_board("builtin:som").attach() as board,
        stack.twin(service, tmp_path, port, **{device: board.url}) as process,
    ):
        board.control.switch_on(None)
        eventually(has_verdicts)
    assert process.returncode == 0


def test_every_query_of_the_dashboard_returns_data(running):
    prometheus, instance = running.prometheus, f"127.0.0.1:{running.twin_port}"
    dashboard = json.loads(DASHBOARD.read_text())

    def has_data(target):
        # As Grafana fills them in, for the dashboard's five minutes and a scrape each second.
        query = target["expr"].replace("$instance", instance).replace("$__rate_interval", "4s")
        query = query.replace("$machine", "")  # its one machine has no name
        if target.get("instant"):
            series = prometheus.api("query", query=query)["result"]
        else:
            now = time.time()
            series = prometheus.api("query_range", query=query, start=now - 300, end=now, step=1)
            series = series["result"]
        values = [float(v) for s in series for _, v in s.get("values") or [s["value"]]]
        assert values and all(map(math.isfinite, values)), query
        return series

    def all_have_data():
        for panel in dashboard["panels"]:
            fields = [
                step["options"][key]
                for step in panel.get("transformations", ())
                for key in ("rowField", "columnField")
            ]
            for target in panel["targets"]:
                used = {*fields, *re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))}
                assert all(used <= set(series["metric"]) for series in has_data(target))

    eventually(all_have_data)
    choice = dashboard["templating"]["list"][1]["query"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", choice).groups()
    assert instance in prometheus.api(f"label/{label}/values", **{"match[]": metric})


def test_the_dashboard_offers_a_plants_machines_and_shows_the_chosen_one_alone(running):
    instance, dashboard = f"127.0.0.1:{running.spare_port}", json.loads(DASHBOARD.read_text())

    def machines_in(query):
        query = query.replace("$instance", instance).replace("$__rate_interval", "4s")
        series = running.prometheus.api("query", query=query.replace("$machine", "Fan"))["result"]
        return [each["metric"].get("machine") for each in series]

    def shows_the_fan():
        choice = dashboard["templating"]["list"][2]["query"]
        offered = machines_in(re.fullmatch(r"label_values\((.+), machine\)", choice)[1])
        assert sorted(offered) == ["Fan", "Pump"]
        shown = {p["title"]: machines_in(p["targets"][0]["expr"]) for p in dashboard["panels"]}
        assert shown["Scenario"] == ["Fan"]
        assert {name for names in shown.values() for name in names} - {None} == {"Fan"}

    options = ServiceOptions(opcua_port=0, http_port=running.spare_port)
    with services(options, [MachineSetup("Fan"), MachineSetup("Pump")]) as served:
        for name in ("Fan", "Pump"):
            for update in (run_info(), snapshot(1.0)):
                served.tell(name, update)
        eventually(shows_the_fan)


def test_the_rules_run_and_name_only_metrics_that_the_twin_has(running):
    files = (DEPLOY / "prometheus").glob("*.rules.yml")
    named = {
        name for file in files for name in re.findall(r"(?<!:)rotortwin_\w+", file.read_text())
    }

    def all_are_well():
        groups = running.prometheus.api("rules")["groups"]
        assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}
        assert named <= set(running.prometheus.api("label/__name__/values"))

    eventually(all_are_well)


def test_no_web_site_may_read_prometheus(running):
    request = Request(
        f"{running.prometheus.url}/api/v1/labels", headers={"Origin": "http://a.test"}
    )
    with eventually(lambda: build_opener(ProxyHandler({})).open(request)) as response:
        assert "Access-Control-Allow-Origin" not in response.headers


def test_the_health_check_tells_a_twin_from_none(running):
    def status(port):
        (line,) = stack.dockerfile("HEALTHCHECK")
        _python, *arguments = json.loads(line.partition("CMD")[2].replace("9840", str(port)))
        return subprocess.run([sys.executable, *arguments], capture_output=True).returncode

    eventually(lambda: get(f"http://127.0.0.1:{running.twin_port}/healthz"))
    assert (status(running.twin_port), status(running.spare_port)) == (0, 1)
