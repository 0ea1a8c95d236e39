import html
import json
import math
import re
import shlex
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin import __version__, api
from rotortwin.cli.app import app
from rotortwin.report.html.document import folder_pages, report_html
from rotortwin.report.terminal.closing_table import figure_rows
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.scoring.timing import Lateness
from rotortwin.store.run_folder import RunFolder
from tests.browser import chromium
from tests.cli.command import result_in
from tests.formats.stored import STORED
from tests.hil.page_board import Honest
from tests.report.kept import Careless, keep

OLD_RUN = STORED / "made" / "run"
HOSTILE = "$$</script><img src=x>$$"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a run")
    keep(folder, Careless())
    return folder / "run"


def show(browser, page, width=1280):
    browser.open(page.as_uri(), width)
    browser.wait_for("document.body.dataset.drawn")
    assert not browser.errors
    assert [url for url in browser.requests if not url.startswith("data:")] == [page.as_uri()]


def column(browser, model, name):
    return browser.evaluate(f"Array.from(({model}).data.{name})")


def facts(browser):
    return dict(zip(browser.texts("dt"), browser.texts("dd"), strict=True))


def red_pixels(browser):
    """Count even faint ones among the timeline's lanes, once these are drawn afresh."""
    return browser.evaluate("""(() => {
      const view = Bokeh.index.find_one(model("lanes")), layer = view.canvas_view.primary;
      view.request_repaint(), view.paint();
      const dots = layer.ctx.getImageData(0, 0, layer.canvas.width, layer.canvas.height).data;
      const isRed = (red, green, blue) => red > green + 25 && green < blue + 25;
      return dots.filter((red, n) => n % 4 == 0 && isRed(red, dots[n + 1], dots[n + 2])).length;
    })()""")


def test_the_page_says_why_a_board_failed_and_draws_its_mistakes(browser, run):
    show(browser, run / "report.html")
    assert browser.text("#outcome") == "fail"
    assert browser.texts("#reasons li") == result_in(run)["reasons"]
    assert browser.texts("#kinds span")[:3] == ["board on a port", "simulated signals", "lockstep"]
    assert browser.texts("#confusion .wrong") == ["1", "1"]
    broken = browser.texts("#tiles section:has(.bad) h2")
    assert [title.partition(" at most")[0] for title in broken] == ["False alarms", "No answer"]
    assert column(browser, "model('wrong').data_source", "end") == approx([1.3, 3.5])
    # Two of two prove the square root of 5 %.
    assert f"at least {100 * math.sqrt(0.05):.1f} %" in browser.text("#tiles")

    # With line a open, the current's vector has no part along a.
    assert np.abs(column(browser, "model('orbit0 fault')", "x")).max() < 0.1
    assert np.abs(column(browser, "model('orbit0 healthy')", "x")).max() > 2
    assert np.mean(column(browser, "model('line healthy')", "x")) == approx(50, abs=1)
    browser.evaluate("document.querySelector('#episodes tbody tr:last-child button').click()")
    assert browser.text("#fault-key").startswith("overload, ")
    assert column(browser, "model('chosen')", "x") == [5.5, 7]
    assert 0 < browser.evaluate("model('time').start") < 5.5
    assert not browser.errors


def test_a_reader_learns_what_was_tested_on_what_and_every_warning(browser, run):
    show(browser, run / "report.html")
    told, result = facts(browser), api.rescore(run)
    assert told["machine"].startswith("induction-1.1kw (induction, 1100 W, 400 V, 2.5 A, 1445 rpm")
    assert (told["load"], told["seed"], told["rotortwin"]) == ("60 %", "1", __version__)
    assert "voltage 95..105 %" in told["site"] and "0.5 s" in told["settle"]
    started = datetime.strptime(told["date"] + "+0000", "%Y-%m-%d %H:%M UTC%z").timestamp()
    assert 0 <= (run / "report.html").stat().st_mtime - started < 3600
    assert "Two faults, one after the other." in browser.text("#subject")
    assert {*browser.texts("#demands dt")} == {*Expect.model_fields}
    assert browser.texts("#notes li") == list(result.notes) != []
    assert told["link"] == dict(figure_rows(result))["link"]


def test_a_zoom_shows_no_verdict_from_elsewhere_and_marks_the_chosen_window(browser, run):
    show(browser, run / "report.html")
    browser.evaluate("document.querySelector('#misjudged tbody tr:last-child button').click()")
    assert column(browser, "model('chosen')", "x") == approx([3.4, 3.5])
    assert browser.text("#chosen-key") == "the chosen window, 3.400 to 3.500 s"
    assert red_pixels(browser) > 100
    for end in (2.8, 2.9, 3.0, 3.1):  # between the two mistakes
        browser.evaluate(f"model('time').setv({{start: 2, end: {end}}})")
        assert red_pixels(browser) == 0
    browser.evaluate("document.querySelector('#zoom button:last-child').click()")
    assert browser.evaluate("[model('time').start, model('time').end]") == [0, 8]

    box = browser.evaluate(
        "document.getElementById('panel0-plot').getBoundingClientRect().toJSON()"
    )
    for kind, x in (("Pressed", 400), ("Moved", 500), ("Moved", 700), ("Released", 700)):
        mouse = {"x": x, "y": box["y"] + 40, "button": "left", "buttons": int(kind != "Released")}
        browser.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **mouse)
    assert 0 < browser.evaluate("model('time').start") < browser.evaluate("model('time').end") < 8


def test_an_old_command_is_refused_once_its_folder_holds_another_run(browser, run, tmp_path):
    show(browser, run / "report.html")
    _, _, _, *options = shlex.split(browser.texts("#misjudged code")[0])
    options[-1] = str(tmp_path / "window.h")
    refused = CliRunner().invoke(app, ["extract", str(OLD_RUN), *options])
    assert "holds the run" in str(refused.exception) and not (tmp_path / "window.h").exists()
    renamed = shutil.copytree(run, tmp_path / "renamed")
    assert CliRunner().invoke(app, ["extract", str(renamed), *options]).exit_code == 0


def test_each_command_on_the_page_writes_its_window(browser, run, tmp_path, monkeypatch):
    show(browser, run / "report.html")
    monkeypatch.chdir(tmp_path)
    for command in browser.texts("#misjudged code"):
        assert CliRunner().invoke(app, shlex.split(command)[1:]).exit_code == 0
    assert 'WINDOW1_SAID "overload"' in Path("window1.h").read_text()
    assert "WINDOW2_FIRST_SAMPLE 3400UL" in Path("window2.h").read_text()


def test_a_recordings_spectrum_reads_true_and_its_text_stays_text(browser, tmp_path):
    time = np.arange(-2000, 6000) / 1000
    wave = 2 * np.sin(math.tau * 50 * time) + 0.02 * np.sin(math.tau * 44 * time) * (time >= 3)
    for name, part in (("reference", wave[:2000]), ("measured", wave[2000:])):
        np.savetxt(tmp_path / f"{name}.csv", part)
    recording = {"file": "measured.csv", "reference": "reference.csv", "rate": "1 kHz"}
    truth = [{"from": "0 s", "to": "3 s", "label": "healthy"}]
    truth.append({"from": "3 s", "to": "6 s", "label": "broken_bar"})
    text = json.dumps({"recording": recording | {"channels": [HOSTILE]}, "truth": truth})
    result = keep(tmp_path, Honest(name=HOSTILE, channels=(HOSTILE,), bits=16), text)
    lateness = Lateness()
    lateness.add(2e-3)
    result = replace(result, reasons=(Reason(Code.SCRIPT, HOSTILE),), timing=lateness.timing(1))
    (tmp_path / "page.html").write_text(report_html(result, tmp_path / "run"), encoding="utf-8")

    show(browser, tmp_path / "page.html")
    assert browser.text("#reasons li") == HOSTILE
    told = facts(browser)
    assert told["firmware"] == f"{HOSTILE} 1.0" and "6,000 samples at 1000 Hz" in told["read as"]
    assert (told["recording"], told["reference"]) == ("measured.csv", "reference.csv")
    assert browser.text("#spectrum-title") == f"Spectrum of {HOSTILE}"
    assert browser.evaluate("document.images.length") == 0
    assert "recorded signals" in browser.text("#kinds")
    assert "1 of 1 steps over 1 ms late" in browser.text("#figures")
    assert browser.cut_off() == []
    assert browser.text("#fault-key") == "broken_bar, 3.50 to 6.00 s"
    fault, healthy = (
        {round(x, 3): y for x, y in zip(*(column(browser, source, n) for n in "xy"), strict=True)}
        for source in ("model('line fault')", "model('line healthy')")
    )
    assert (fault[50], fault[44], healthy[50]) == (6, -34, 6)  # 2 and 0.02, in decibels
    assert healthy[44] < -60


def test_a_run_that_never_began_has_a_report(browser, tmp_path):
    api.run("som-tour", str(tmp_path / "ttyUSB9"), out=tmp_path / "run")
    show(browser, tmp_path / "run" / "report.html")
    assert browser.text("#outcome") == "error"
    assert "ttyUSB9" in browser.text("#reasons")


def test_scoring_again_reports_the_new_expectations(run, tmp_path):
    options = ["--expect", "within=1 ms", "--out", str(tmp_path)]
    assert CliRunner().invoke(app, ["rescore", str(run), *options]).exit_code == 1
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('<td class="bad">late') == 2 and 'id="timeline-plot"' in page
    assert "within 0.001 s in place of 2 s" in page


def test_a_fault_with_a_wrong_name_is_reported_by_it_and_extracted_as_rescored(tmp_path):
    class WrongPhase(Honest):
        def answer(self, first, label):
            self.say(first, label.replace("open_phase", "open_phase/c"))

    assert keep(tmp_path, WrongPhase(labels=("healthy", "open_phase/c", "overload"))).reasons == ()
    options = ["--expect", "identify=place", "--out", str(tmp_path / "strict")]
    CliRunner().invoke(app, ["rescore", str(tmp_path / "run"), *options])
    reason = "identify: open_phase/a at 2.05 s was called open_phase/c (identify: place)."
    assert result_in(tmp_path / "strict")["reasons"][0] == reason
    page = html.unescape((tmp_path / "strict" / "report.html").read_text("utf-8"))
    assert '<td class="bad">called open_phase/c' in page
    *words, _ = shlex.split(re.search("<code>rotortwin (.*)</code>", page)[1])
    assert CliRunner().invoke(app, [*words, str(tmp_path / "w.h")]).exit_code == 0
    assert 'W_SCORED_AS "wrong"' in (tmp_path / "w.h").read_text()


def test_a_folder_of_format_1_says_what_it_does_not_hold():
    page = report_html(api.rescore(OLD_RUN), OLD_RUN)
    assert page.count("not stored with this run") == 2 and 'id="timeline-plot"' in page


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full for a full disk")
@pytest.mark.parametrize("full", ["report.html", "metrics.prom", "result.json"])
def test_a_disk_that_fills_at_the_end_leaves_no_pass(run, tmp_path, full):
    passed = api.rescore(run, {"false_alarms": 1, "no_answer": "5 %"})
    folder = RunFolder(tmp_path, passed.info, rescored=True)
    (tmp_path / f"{full}.part").symlink_to("/dev/full")
    result = folder.finish(passed, folder_pages(run))
    assert result.outcome == "error" and "No space left" in result.reasons[0]
    assert result_in(tmp_path)["reasons"] == list(result.reasons)
    assert (passed.outcome, result_in(tmp_path)["outcome"]) == ("pass", "error")
    assert not (tmp_path / "report.html").exists()


def an_hour_like(run, folder):
    """Write an hour with 600 faults, a board that flickers, and one lone mistake at 1801.1 s."""
    kinds = {}
    for line in (run / "journal.jsonl").read_text().splitlines():
        kinds[json.loads(line)["record"]] = json.loads(line)
    records = [kinds["run"] | {"end": 3600}, kinds["counts"]]
    for start in range(0, 3600, 6):
        fault = {"label": "overload", "onset": start + 3, "established": start + 3}
        records.append({"record": "truth", "start": start, "faults": [], "unscored": None})
        records.append(records[-1] | {"start": start + 3, "faults": [fault]})
    for end in range(100, 3_600_001, 100):
        label = "overload" if (end - 1) % 6000 >= 3000 and end % 300 else "healthy"
        verdict = {"first": end - 100, "end": end, "arrival": end / 1000, "now": end / 1000}
        said = {"label": "open_phase" if end == 1_801_100 else label, "samples_sent": end}
        records.append({"record": "verdict", **verdict, **said})
    done = {"samples_sent": 3_600_000, "total_samples": 3_600_000, "now": 3600}
    records.append(kinds["standing"] | done)
    (folder / "journal.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
    counts = np.random.default_rng(1).integers(1000, 3000, (3_600_000, 3), "<u2")
    counts[1_234_567, 1] = 4095
    counts.tofile(folder / "samples.bin")


def test_an_hour_with_600_faults_is_under_5_mb_and_keeps_a_lone_mistake(browser, run, tmp_path):
    an_hour_like(run, tmp_path)
    result = api.rescore(tmp_path, {"within": "0.5 s", "settle": "0.5 s"})
    (tmp_path / "report.html").write_text(report_html(result, tmp_path), encoding="utf-8")
    assert len(result.score.episodes) == 600
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    show(browser, tmp_path / "report.html")
    wrong = {
        name: column(browser, "model('wrong').data_source", name)
        for name in ("start", "end", "count")
    }
    assert sum(wrong["count"]) == result.score.windows.judged - result.score.windows.correct > 4000
    assert approx((1801, 1801.1, 1)) in list(zip(*wrong.values(), strict=True))
    assert max(column(browser, "model('envelope')", "high1")) == approx(40 * 2047 / 2048)
