"""No failure is hidden: the list of past runs, their reports, and a service that starts again."""

import pickle
import socket
from dataclasses import replace
from urllib.request import urlopen

from rotortwin.hil.observe import Event
from rotortwin.report.past_runs import MOST_OF_AN_ENDING, Filed, PastRuns
from rotortwin.scoring.reasons import Code, Reason
from rotortwin.service.http import serving_http
from rotortwin.service.page.overview import row
from rotortwin.service.recap import Recap
from tests.opcua.parts import PASSWORD, result, run_info, snapshot
from tests.service.page_parts import state_after
from tests.service.test_page_data import request, view
from tests.service.test_plant_http import login

FAILED = result(code="accuracy", text="accuracy: too low.")
UNSTORED = Reason(Code.NOT_STORED, "cannot write it.")


def test_the_list_is_bounded_and_neither_passes_nor_errors_push_a_failure_out():
    past, sizes = PastRuns().after(FAILED), []
    for _ in range(2):
        for _ in range(300):
            past = past.after(result()).after(result(code="port"))
        sizes.append(len(pickle.dumps(past)))
    assert sizes[1] <= sizes[0] + 50  # its numbers have more digits
    assert (past.runs[0].number, past.runs[0].reasons) == (1, ("accuracy: too low.",))
    assert len(past.runs) == 1 + 2 * MOST_OF_AN_ENDING
    assert past.counts == {"fail": 1, "pass": 600, "error": 600}
    assert view([past])["flags"] == [["1 run failed", "fail"], ["600 runs had an error", "error"]]


def test_the_outcome_of_all_waits_for_the_last_folder_which_can_still_spoil_a_pass(tmp_path):
    control = replace(run_info(), is_control=True)
    updates = [PastRuns(planned=2), control, result(control), run_info(), result()]
    updates += [Filed.of(result(), tmp_path), control, snapshot(1.0)]
    assert view(updates)["about"][0] == ["run", "2 of 2"]
    updates += [result(control), run_info(), result()]
    assert not view(updates)["over"]
    passed = view([*updates, Filed.of(result(), tmp_path)])
    assert (passed["over"], passed["status"], len(passed["runs"])) == (True, "pass", 2)
    spoilt = view([*updates, Filed.of(result().with_reason(UNSTORED), tmp_path)])
    assert (spoilt["status"], spoilt["message"][1]) == ("error", UNSTORED)
    assert spoilt["overall"]["text"] == "All 2 runs have ended (1 pass, 1 error). Overall: error."


def test_the_overview_shows_a_failure_that_is_past_and_one_that_is_certain():
    lost = snapshot(1.0, cannot_pass=(Reason(Code.FALSE_ALARMS, "false_alarms: 1."),))
    shown = row("Fan", state_after([run_info(), FAILED, run_info(), lost]), lost.wall_time)
    assert shown["status"] == "running"
    assert shown["flags"] == [("cannot pass", "fail"), ("1 run failed", "fail")]
    assert shown["failures"] == ["false_alarms: 1.", "Run 1, drill: accuracy: too low."]


def test_a_report_is_sandboxed_and_is_refused_to_a_foreign_name_and_for_a_hidden_machine(tmp_path):
    (tmp_path / "report.html").write_text("<p>why")
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with serving_http(listener, ["Fan", "Pump"], ["Pump"], PASSWORD) as app:
        for name in ("Fan", "Pump"):
            app.show(state_after([FAILED, Filed.of(FAILED, tmp_path), FAILED]), name)
        with urlopen(f"{url}/report?machine=Fan&run=1") as answer:
            policy = answer.headers["Content-Security-Policy"]
            assert answer.read() == b"<p>why"
        assert policy.startswith("sandbox ") and "allow-same-origin" not in policy
        assert request(url, "/report?machine=Fan&run=1", Host="site.test")[0] == 403
        unknown = request(url, "/report?machine=Fan&run=9")
        assert unknown[0] == 404
        for query in ("machine=Pump&run=1", "run=2", "run=report.html", ""):
            assert request(url, f"/report?{query}") == unknown
            assert request(url, f"/report?{query}", **login()) == unknown
        (tmp_path / "report.html").unlink()
        assert request(url, "/report?machine=Fan&run=1") == unknown


def test_a_temporary_folder_goes_with_its_run_and_a_users_folder_stays(tmp_path):
    recap = Recap()
    for number in range(MOST_OF_AN_ENDING + 2):
        (folder := tmp_path / str(number)).mkdir()
        recap.take(result())
        recap.take(Filed.of(result(), folder, is_temporary=number > 0))
    assert {int(each.name) for each in tmp_path.iterdir()} == {0, *range(2, MOST_OF_AN_ENDING + 2)}


def test_faults_that_overlap_have_a_row_each_their_own_onsets_and_colours_that_differ():
    kinds = [kind.name for kind in run_info().machine.faults]
    one, two = kinds[0], kinds[11]  # the eleven colours come round again here
    truths = {0: "healthy", 10: one, 20: f"{one}+{two}", 30: two, 40: "healthy"}
    events = [Event(time, "truth", text) for time, text in truths.items()]
    shown = view([run_info(), *events, snapshot(50.0)])
    assert shown["timeline"]["truth"] == [
        [[0, 10, "healthy", ""], [10, 30, one, ""], [40, 50, "healthy", ""]],
        [[20, 40, two, ""]],
    ]
    assert shown["colours"][one] != shown["colours"][two]
