"""A campaign's page tells the whole result to someone who did not run it."""

import json
import shutil
from datetime import UTC, datetime
from statistics import median

import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import __version__
from rotortwin.cli.app import app
from tests.browser import chromium
from tests.hil.runs import write
from tests.sheets import open_whole, rows_of

CAMPAIGN = """
description: An overload that grows, and a fault that is too small to see.
machine: dc-motor
seed: 1
settings: {load: 60..100 %}
search_runs: 2
faults:
  - {inject: overload, severity: 160..190 %, runs: 5, ramp: 2 s}
  - {inject: brush_wear, search: 1..1.2 %}
healthy: 6 s
expect: {within: 0.6 s, settle: 0.5 s, max_window: 0.2 s, max_period: 0.1 s, recall: 50 %}
"""


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run_into(folder):
    file = write(folder.parent, CAMPAIGN, "ramp.yaml")
    return command("campaign", file, "--board", "builtin:som-dc", "--workers", 1, "--out", folder)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    """The folder, and what the terminal said."""
    began = datetime.now(UTC).replace(microsecond=0)
    done = run_into(folder := tmp_path_factory.mktemp("page") / "new")
    assert done.exit_code == 0
    summary = json.loads((folder / "campaign.json").read_bytes())
    dates = (datetime.fromisoformat(each["date"]) for each in (summary["begun"], summary))
    assert began <= next(dates) <= next(dates) <= datetime.now(UTC)
    return folder, done.stdout


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_a_pass_says_what_was_tested_against_which_demands_and_warns_first(passed, browser):
    folder, said = passed
    open_whole(browser, folder / "report.html")
    assert browser.text("h1").split() == ["pass", "ramp"]
    facts = dict(zip(browser.texts("header dt"), browser.texts("header dd"), strict=True))
    assert facts["machine"] == "dc-motor (dc, simulated): 400 W, 48 V, 9.8 A, 3000 rpm"
    assert facts["board"] == "builtin:som-dc (a virtual board)"
    assert facts["settings"] == "load 60..100 %" and "voltage 95..105 %" in facts["site"]
    assert f"UTC, rotortwin {__version__}" in facts["date"]
    assert "An overload that grows" in browser.text("header")

    demands = rows_of(browser, "#demands")
    # Clopper and Pearson: five of five prove the fifth root of 0.05.
    assert "50.0 %" in demands["recall"][0] and f"{100 * 0.05**0.2:.1f} %" in demands["recall"][1]
    assert demands["false_alarms"] == ["no false alarm", "0", "met"]
    assert "No real hardware was tested." in browser.text("#how-far-to-trust-it")

    warnings = said.rpartition("\n\n")[2].splitlines()[:-2]
    assert browser.texts("header #notes li") == warnings
    assert warnings[0].startswith("The board never caught brush_wear at 1..1.2 %")
    assert rows_of(browser, "#results")["brush_wear"][1] == "never caught"


def test_a_ramps_delay_stands_beside_the_time_that_it_was_allowed(passed, browser):
    runs = map(json.loads, (passed[0] / "trials.jsonl").read_text().splitlines()[1:])
    delays = [run["delay"] for run in runs if run["caught"]]
    open_whole(browser, passed[0] / "report.html")
    *_, middle, longest, allowed = rows_of(browser, "#results")["overload, ramp 2 s at 160..190 %"]
    assert (middle, longest) == (f"{median(delays):.3f} s", f"{max(delays):.3f} s")
    assert 0.6 < max(delays) < 2.6 and allowed == "2.6 s"
    assert "begins at the end of the ramp" in browser.text("#results")

    title = "Delay of the caught faults: overload, ramp 2 s (dc-motor, load 60..100 %)"
    assert browser.text("#chart1-title") == title
    assert browser.texts("#chart0-figure .keys span") == ["share of the runs", "90 %"]
    assert browser.texts("#chart1-figure .keys span") == ["median", "longest", "allowed: 2.6 s"]
    drawn = "Bokeh.documents[1].roots()[0].renderers.map(each => [...each.data_source.data.y])"
    tops, _, line = browser.evaluate(drawn)
    assert (sorted(tops), line) == (approx(sorted(delays)), approx([2.6]))


def test_a_folder_with_no_dates_goes_on_and_is_compared_on_a_page(passed, browser):
    old = shutil.copytree(passed[0], passed[0].with_name("old"))
    head, *runs = (old / "trials.jsonl").read_text().splitlines(keepends=True)
    head = {key: value for key, value in json.loads(head).items() if key != "begun"}
    (old / "trials.jsonl").write_text(json.dumps(head) + "\n" + "".join(runs[:-1]))
    assert "the date of the first run was not stored" in run_into(old).stdout
    assert (old / "trials.jsonl").read_text().splitlines(keepends=True)[1:] == runs

    done = command("compare", old, passed[0], "-o", old / "compared.html")
    open_whole(browser, old / "compared.html")
    assert (done.exit_code, browser.text("#outcome")) == (0, "not shown to be worse")
    assert "No real hardware was tested." in browser.text("#how-far-to-trust-it")
    assert browser.texts("header dt")[:3] == ["old", "new", "machine"]
    assert browser.texts("header #notes li") == done.stdout.rpartition("\n\n")[2].splitlines()[:-2]
    assert rows_of(browser, "#differences")["missed, overload"] == ["5", "0", "0", "0", "0", "1"]
