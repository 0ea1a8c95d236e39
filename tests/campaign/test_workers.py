"""Real campaigns: processes, a Dask cluster, kills."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.campaign.build import Build
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.folder import run_campaign
from rotortwin.campaign.trials import TrialRunner, _kept
from rotortwin.errors import BenchError, InputError
from rotortwin.models.catalogue import load_model
from rotortwin.models.files import write_model
from rotortwin.system.cluster import on_cluster
from rotortwin.system.workers import parallel_map
from tests.browser import chromium
from tests.campaign.on_paper import undated
from tests.cli.command import rotortwin, started
from tests.hil.runs import write
from tests.sheets import open_whole

CAMPAIGN = """
machine: induction-1.1kw
seed: 1
settings: {load: 60..100 %}
faults:
  - {inject: overload, severity: 160..190 %, runs: 40}
healthy: 6 s
expect: {within: 0.5 s, settle: 0.5 s, max_window: 0.2 s, max_period: 0.1 s, recall: 90 %}
"""


def trials_in(folder):
    lines = (folder / "trials.jsonl").read_text().splitlines(keepends=True)[1:]
    return sorted(line for line in lines if line.endswith("\n"))


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The campaign on one process: its file, its folder and its summary."""
    folder = tmp_path_factory.mktemp("campaign")
    file = write(folder, CAMPAIGN, "<b>$$x$$.yaml" if os.name == "posix" else "x.yaml")
    summary = run_campaign(read_campaign(file), ["builtin:som"], folder / "one", workers=1)
    assert (summary["outcome"], summary["runs"]) == ("pass", 41)
    return file, folder / "one", summary


def wait_for_runs(folder, count, process):
    while not (folder / "trials.jsonl").exists() or len(trials_in(folder)) < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def test_killed_and_resumed_on_two_processes_it_repeats_no_run_and_agrees(reference, tmp_path):
    file, one, summary = reference
    arguments = ("campaign", file, "--board", "builtin:som", "--out", "two", "--workers", 2)
    process = started(tmp_path, *arguments)
    wait_for_runs(tmp_path / "two", 5, process)
    process.kill()
    process.communicate(timeout=60)  # which returns only once the workers have gone too
    with (tmp_path / "two" / "trials.jsonl").open("a") as log:
        log.write('{"key": "cut o')
    assert 5 <= len(trials_in(tmp_path / "two")) < 41
    assert not (tmp_path / "two" / "campaign.json").exists()

    done = rotortwin(tmp_path, *arguments)
    assert done.returncode == 0 and "40 of 40" in done.stdout
    assert trials_in(tmp_path / "two") == trials_in(one)
    assert undated(json.loads((tmp_path / "two" / "campaign.json").read_text())) == undated(summary)


@contextmanager
def cluster():
    """Yield the address of a Dask scheduler on loopback, and its two workers."""
    distributed = pytest.importorskip("distributed", reason="needs the 'cluster' extra")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=0, **local) as scheduler, ExitStack() as stack:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        command += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        for worker in workers:
            stack.enter_context(worker)
            stack.callback(worker.kill)
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_dask_cluster_that_loses_a_worker_agrees(reference, tmp_path):
    file, one, _ = reference
    with cluster() as (address, workers):
        with on_cluster(address):
            where = parallel_map(eval, ["__import__('os').getpid()"] * 64, "", workers=1)
        assert set(where) <= {worker.pid for worker in workers}
        options = ("--board", "builtin:som", "--out", "dask", "--scheduler", address)
        process = started(tmp_path, "campaign", file, *options)
        wait_for_runs(tmp_path / "dask", 5, process)
        workers[0].kill()
        assert len(trials_in(tmp_path / "dask")) < 41
        output = process.communicate(timeout=300)
    assert process.returncode == 0, output
    assert trials_in(tmp_path / "dask") == trials_in(one)


def test_work_for_a_cluster_whose_last_worker_has_gone_ends_in_an_error(monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the 'cluster' extra")
    monkeypatch.setattr("rotortwin.system.cluster._WORKER_TIMEOUT", 1)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    lone = distributed.LocalCluster(n_workers=1, processes=False, **local)
    with lone, on_cluster(lone.scheduler_address):
        assert parallel_map(abs, [-1, -2], "") == [1, 2]
        lone.sync(lone.workers[0].close)
        with pytest.raises(BenchError, match="no worker for 1 s"):
            parallel_map(abs, [-1, -2], "")


def degraded():
    """The shipped map, with an error of 3 % in each of its weights."""
    model = load_model("som")
    weights = model.arrays["weights"]
    noise = np.random.default_rng(1).normal(1, 0.03, weights.shape).astype(weights.dtype)
    return replace(model, arrays={**model.arrays, "weights": weights * noise})


def test_a_degraded_model_is_flagged_and_cannot_join_the_originals_campaign(reference, tmp_path):
    file, one, _ = reference
    write_model(degraded(), tmp_path / "som.safetensors")
    board = [f"builtin:{tmp_path / 'som.safetensors'}"]
    with pytest.raises(InputError, match="another board"):
        run_campaign(read_campaign(file), board, one)
    run_campaign(read_campaign(file), board, tmp_path / "new", seed=2, workers=1)
    done = rotortwin(tmp_path, "compare", one, "new")
    assert done.returncode == 1 and "WORSE beyond chance" in done.stdout
    assert rotortwin(tmp_path, "compare", "new", one).returncode == 0


def test_a_worker_that_outlives_a_campaign_does_not_keep_its_model(tmp_path):
    campaign = read_campaign(write(tmp_path, CAMPAIGN))
    (sample, *_), path = campaign.studies, tmp_path / "som.safetensors"
    trial, model = campaign.fault_trial(sample.subject, "170 %", "run 0", 1), load_model("som")
    blind = {**model.arrays, "node_labels": 0 * model.arrays["node_labels"]}
    caught = []
    try:
        for arrays in (model.arrays, blind):
            write_model(replace(model, arrays=arrays), path)
            board = f"builtin:{path}"
            runner = TrialRunner(
                board, None, "lockstep", tmp_path, Build(plan_board(board)).fingerprint
            )
            caught.append(runner(trial).caught)
    finally:
        _kept.let_go()
    assert caught == [True, False]


def test_the_page_draws_its_curves_and_keeps_names_as_text(reference):
    file, one, _ = reference
    with chromium() as browser:
        open_whole(browser, one / "report.html")
        models = "[...Bokeh.documents[0].all_models]"
        points = browser.evaluate(f"{models}.filter(m => m.data?.y).map(m => [...m.data.y])")
        assert browser.text("h1") == f"pass {file.stem}"
    assert any(np.array_equal(y, [100] * 5) for y in points)
