"""The live page, in headless Chromium, on the real HTTP server."""

import json
import socket
from contextlib import contextmanager
from dataclasses import replace

import pytest

from rotortwin.hil.link.board import NO_BOARD, Board
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.observe import Event
from rotortwin.report.past_runs import Filed, PastRuns
from rotortwin.scoring.progress import LinkCounts
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.service.launch import services
from rotortwin.service.messages import ServiceOptions
from rotortwin.store.result_json import result_json
from tests.browser import chromium
from tests.hil.page_board import Honest
from tests.hil.runs import run_against
from tests.opcua.parts import result, run_info, snapshot
from tests.service.page_parts import played, serving

MARKUP = '<img src=x onerror="window.ran=1"></script><b>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@contextmanager
def showing(browser, updates, **looks):
    with serving(updates) as (live, url):
        browser.open(url, **looks)
        browser.wait_for("document.querySelector('#plots canvas')")
        yield live
        assert not browser.errors


def table(browser, selector):
    rows = f"[...document.querySelector('{selector}').rows]"
    return browser.evaluate(f"{rows}.map(row => [...row.cells].map(cell => cell.textContent))")


def figures(browser, selector):
    return dict(zip(browser.texts(f"{selector} dt"), browser.texts(f"{selector} dd"), strict=True))


def painted(browser, selector):
    """Count, on each canvas, the pixels in the colour of a first series."""
    return browser.evaluate(f"""[...document.querySelectorAll('{selector}')].map(canvas => {{
        const {{data}} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((red, at) => at % 4 == 0 && data[at + 2] - red > 100).length;
    }})""")


def lane_colours(browser, share):
    """Return the colours of the two lanes, at a share of the run, below their text."""
    return browser.evaluate(f"""[42, 75].map(y => {{
        const canvas = document.querySelector('#timeline'), x = 50 + {share} * (canvas.width - 66);
        return canvas.getContext('2d').getImageData(x, y, 1, 1).data.join();
    }})""")


class BlindToOverload(Honest):
    def answer(self, first, label):
        self.say(first, "healthy" if label == "overload" else label)


def test_it_follows_a_real_run_to_its_outcome_though_the_service_ends_with_it(browser, tmp_path):
    with services(ServiceOptions(opcua_port=0, http_port=0)) as served:
        browser.open(served.http_url)
        browser.wait_for_text("#message", "Waiting for a run")
        assert not browser.errors
        ended = result_json(
            run_against(tmp_path, BlindToOverload(), observers=[served.observer()], ack_timeout=60)
        )
    browser.wait_for_text("#trouble", "The server has gone")

    assert browser.text("#status") == ended["outcome"] == "fail"
    said_of_it = *ended["reasons"], *ended["notes"]
    assert browser.texts("#message p") == ["The run has ended: fail.", *said_of_it]
    (_, *said), *rows = table(browser, "#confusion")
    shown = {row[0]: {s: int(n) for s, n in zip(said, row[1:], strict=True) if n} for row in rows}
    assert shown == ended["windows"]["confusion"]
    assert browser.texts("#confusion .wrong") == [str(shown["overload"]["healthy"])]
    found, missed = ended["episodes"]
    assert table(browser, "#episodes")[1:] == [
        [
            found["label"],
            *(f"{found[k]:.3f} s" for k in ("onset_s", "detection_delay_s", "delay_s")),
        ],
        ["overload", f"{missed['onset_s']:.3f} s", "no", "no"],
    ]
    assert figures(browser, "#link")["frames sent"] == str(ended["link"]["frames_sent"])
    assert figures(browser, "#timing") == {"steps of 1 ms": "20000", "lateness": "not tested"}

    healthy, agreeing, blind = (
        lane_colours(browser, time / 20)
        for time in (19.5, found["onset_s"] + 1, missed["onset_s"] + 1)
    )
    assert healthy[0] == healthy[1] == blind[1] != blind[0]
    assert agreeing[0] == agreeing[1] != healthy[0]
    assert all(url.startswith(served.http_url) for url in browser.requests)


@pytest.mark.parametrize(
    ("machine", "titles"),
    [
        ("induction-1.1kw", ["Line currents", "Spectrum of ia", "Spectrum of ia, near its peak"]),
        ("dc-motor", ["current", "voltage", "speed", "Spectrum of current"]),
        (
            "amb-compressor",
            ["Orbit at bearing 1", "Orbit at bearing 2", "Coil currents", "Spectrum of x1"],
        ),
    ],
)
def test_each_machine_has_its_plots_drawn_and_they_fit_a_phone(browser, tmp_path, machine, titles):
    with showing(browser, played(tmp_path, f"machine: {machine}\nduration: 1 s"), width=380):
        assert browser.texts("#plots > :not(.trend) h2 > span") == titles
        assert min(painted(browser, "#plots > :not(.trend) canvas")) > 100
        assert browser.evaluate("document.documentElement.scrollWidth") == 380


def test_text_from_a_board_a_scenario_or_a_recording_stays_text(browser, tmp_path):
    (tmp_path / "rec.csv").write_text("<b>x</b>\n" + "0\n1\n0\n-1\n" * 250)
    info, *snapshots = played(
        tmp_path,
        "recording: {file: rec.csv, rate: 1 kHz}\ntruth: [{from: 0 s, to: 1 s, label: healthy}]",
    )
    identity = Identity(MARKUP, MARKUP, (), (), 1000, 100, 100)
    info = replace(info, scenario=MARKUP, board=Board(MARKUP, "port", ""), identity=identity)
    events = [Event(0.1, kind, MARKUP) for kind in ("truth", "verdict", "machine")]
    events.append(Event(0.2, "log", f"{MARKUP}\x1b[2J\u202e"))
    with showing(browser, [info, *events, *snapshots, result(info, "script", text=MARKUP)]):
        assert browser.text("#scenario") == browser.texts("#message p")[1] == MARKUP
        assert figures(browser, "#about")["firmware"] == f"{MARKUP} {MARKUP}"
        assert browser.texts("#tiles strong")[1:3] == [MARKUP, MARKUP]
        assert table(browser, "#lines")[1][2] == MARKUP + r"\x1b[2J\u202e"
        assert browser.texts("#plots > :not(.trend) h2 > span") == [
            "<b>x</b>",
            "Spectrum of <b>x</b>",
        ]
        assert (
            browser.evaluate("[window.ran, document.querySelector('b, [onerror]')]") == [None] * 2
        )


def test_it_says_when_the_server_has_gone_and_resumes_when_it_is_back(browser):
    with serving([run_info(), snapshot(1.0)]) as (_, url):
        browser.open(url)
        browser.wait_for_text("#tiles", "1.0 s")
    browser.wait_for_text("#status", "disconnected")
    assert "This is what it last sent" in browser.text("#trouble")
    assert browser.evaluate("document.title") == "disconnected · drill · rotortwin"

    again = socket.create_server(("127.0.0.1", int(url.rpartition(":")[2])))
    with serving([run_info(), snapshot(7.0)], again):
        browser.wait_for_text("#tiles", "7.0 s")
        assert browser.evaluate("document.querySelector('#trouble').hidden")


def test_after_the_normal_end_it_keeps_the_outcome_and_the_reports_path(browser, tmp_path):
    with serving([PastRuns(planned=1), run_info(), snapshot(1.0)]) as (live, url):
        browser.open(url)
        browser.wait_for_text("#tiles", "1.0 s")
        live(result())
        live(Filed.of(result(), tmp_path))
    # By its second request in vain, the page has shown what it makes of the first.
    browser.evaluate("performance.clearResourceTimings()")
    browser.wait_for("performance.getEntriesByName(`${origin}/state.json`).length >= 2")
    assert browser.text("#status") == "pass"
    assert browser.text("#message code") == str(tmp_path / "report.html")
    assert browser.evaluate("document.querySelector('#trouble').hidden")


def test_a_run_that_stands_still_is_not_shown_as_running(browser):
    with showing(browser, [run_info(), snapshot(1.0)]) as live:
        browser.wait_for_text("#status", "paused")
        live(snapshot(1.1))
        browser.wait_for_text("#status", "running")


def test_hold_keeps_the_picture_but_not_the_outcome(browser):
    click = "document.querySelector('#hold').click()"
    with showing(browser, [run_info(), snapshot(1.0)]) as live:
        browser.evaluate(click)
        live(snapshot(2.0))
        live(replace(result(code="accuracy"), timing=snapshot(2.0).timing))
        browser.wait_for_text("#status", "fail")
        assert browser.texts("#tiles strong")[0] == "1.0 s"
        browser.evaluate(click)
        browser.wait_for_text("#tiles", "2.0 s")


def test_the_next_run_starts_afresh_and_the_failure_of_the_last_stays(browser):
    first = [run_info(), Event(0.5, "reset", "reset"), snapshot(1.0, link=LinkCounts(resets=1))]
    with showing(browser, first, dark=True) as live:
        assert browser.texts("#link .bad") == ["1"]
        for update in (result(code="accuracy"), replace(run_info(), board=NO_BOARD), snapshot(0.2)):
            live(update)
        browser.wait_for_text("#tiles", "no board is attached")
        assert browser.texts("#flags span") == ["1 run failed"]
        assert browser.texts("#overall article p") == browser.texts("#runs p") == ["accuracy"]
        parts = "main section:not([hidden]) > :is(canvas, table, dl)[id]"
        shown = f"[...document.querySelectorAll('{parts}')].map(e => e.id)"
        assert browser.evaluate(shown) == ["timeline", "machine", "timing"]


def test_the_top_says_at_once_that_a_run_can_no_longer_pass(browser):
    why = Reason(Code.NOT_DETECTED, "within: broken_bar at 9 s was not detected.")
    with showing(browser, [run_info(), snapshot(9.0)]) as live:
        assert browser.texts("#flags span") == browser.texts("#message p") == []
        live(snapshot(10.0, cannot_pass=(why,)))
        browser.wait_for_text("#flags", "cannot pass")
        assert browser.texts("#message p") == ["This run can no longer pass.", why]
        assert browser.evaluate("document.title").startswith("cannot pass")


def test_on_a_phone_two_faults_can_be_read_by_mouse_touch_and_keyboard(browser):
    def press(key):
        browser.call("Input.dispatchKeyEvent", type="keyDown", key=key)
        return browser.texts("#pointed span")

    def at(time):
        box = "JSON.stringify(document.querySelector('#timeline').getBoundingClientRect())"
        box = json.loads(browser.evaluate(box))
        return {"x": box["x"] + 50 + (box["width"] - 66) * (time - 80) / 120, "y": box["y"] + 30}

    one, two = "high_resistance_connection/a", "bearing_outer_race"
    events = [Event(10, "truth", one), Event(150, "truth", f"{one}+{two}")]
    events += [
        Event(t, "verdict", said) for t, said in ((12, one), (120, "overload"), (120.1, one))
    ]
    first, second = f"truth {one} from 10.00 s", f"truth {two} from 150.00 s"
    with showing(browser, [replace(run_info(), end=900.0), *events, snapshot(200.0)], width=390):
        assert browser.cut_off() == []
        assert browser.texts("#tiles > :nth-child(2) strong > span") == [one, two]
        tiles = "[...document.querySelectorAll('#tiles strong, #tiles small')]"
        assert browser.evaluate(f"{tiles}.every(each => each.scrollWidth <= each.clientWidth)")
        assert browser.texts("#key li") == [one, "overload", two]

        # The onset lies before the view's edge, at 80 s.
        browser.call("Input.dispatchMouseEvent", type="mouseMoved", **at(180))
        browser.wait_for_text("#pointed", f"{first}{second}verdict {one} from 120.10 s")
        # A finger misses a bar of two pixels by six.
        browser.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[at(122.5)])
        browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        browser.wait_for_text("#pointed", "verdict overload from 120.00 s to 120.10 s")

        assert browser.evaluate("timeline.tabIndex") == 0
        browser.evaluate("timeline.focus()")
        assert press("ArrowLeft") == [first, f"verdict {one} from 12.00 s to 120.00 s"]
        assert press("End")[:2] == [first, second]
        assert press("Escape") == []
        browser.print_whole()
