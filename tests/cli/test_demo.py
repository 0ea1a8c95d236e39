import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest
from asyncua.sync import Client
from prometheus_client.parser import text_string_to_metric_families

from rotortwin.cli.terminal import command_line
from tests.cli.command import result_in, started
from tests.cli.darwin import as_on_macos
from tests.service.by_hand import Page


def verdicts_counted(url):
    with urlopen(f"{url.rstrip('/')}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == "rotortwin_verdicts_total")


@pytest.mark.realtime
def test_the_demo_passes_in_real_time_while_a_client_and_a_scraper_watch(tmp_path):
    """With pyserial as on macOS, which refuses more. .ci/wheel runs it as on Linux."""
    options = ["--opcua-port", 0, "--http-port", 0, "--out", "run", "--seed", 1]
    demo = started(tmp_path, "demo", *options, env=as_on_macos(tmp_path))
    try:
        opcua_url, http_url = re.findall(r"\w+\.?\w*://[^\s,]+", demo.stdout.readline())
        assert "truth" in demo.stderr.readline()
        began, times, truths, verdicts, counts = time.monotonic(), [], set(), set(), []
        with Client(opcua_url) as client:
            space = client.get_namespace_index("urn:rotortwin")

            def read(name):
                value = client.get_node(f"ns={space};s=Twin.{name}").read_data_value(False)
                return value.Value.Value

            while not times or times[-1] < 28:
                time.sleep(0.25)
                times.append(read("Simulation.Time") or 0)
                truths.add(read("Truth.Label"))
                verdicts.add(read("Board.Verdict"))
                counts.append(verdicts_counted(http_url))
        assert time.monotonic() - began > 25
        output, _ = demo.communicate(timeout=60)
    finally:
        demo.kill()
    result = result_in(tmp_path / "run")
    assert (demo.returncode, result["clock"]) == (0, "realtime"), output
    injected = {episode["label"] for episode in result["episodes"]}
    assert len(injected) >= 3 and injected <= truths
    assert {label.partition("/")[0] for label in injected} <= {
        label.partition("/")[0] for label in verdicts if label
    }
    assert counts == sorted(counts) and len(set(counts)) > 20
    assert counts[-1] <= result["windows"]["judged"]
    break_it_as_told(output, tmp_path)


def break_it_as_told(output, folder):
    (command,) = [shlex.split(line) for line in output.splitlines() if " serve " in line]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as served:
        try:
            page = Page.printed_by(served)
            page.until_shown("Verdict", "healthy")
            assert (
                page.order({"entry": {"inject": "winding_short/b", "severity": "10 %"}})[0] == 204
            )
            page.until_shown("Verdict", "winding_short/b")
        finally:
            served.terminate()
            served.communicate()


@pytest.mark.skipif(os.name == "nt", reason="the paths and the quotes are those of POSIX")
def test_a_printed_command_needs_no_activated_environment(tmp_path, monkeypatch):
    program = tmp_path / "my work/.venv/bin/rotortwin"
    program.parent.mkdir(parents=True)
    program.touch(0o755)

    def printed(started_as, folder, path):
        monkeypatch.setattr(sys, "argv", [str(started_as), "demo"])
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PATH", str(path))
        return command_line("serve")

    clone, elsewhere = program.parents[2], Path(__file__).parent
    assert printed(".venv/bin/rotortwin", clone, tmp_path) == ".venv/bin/rotortwin serve"
    assert printed(program, elsewhere, tmp_path) == f"'{program}' serve"
    assert printed(program, elsewhere, program.parent) == "rotortwin serve"
