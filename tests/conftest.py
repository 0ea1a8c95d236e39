import os

import pytest

from rotortwin.system.workers import ONE_THREAD

# Each worker has one core's work, and the libraries' idle threads would spin on the other's.
os.environ.update(ONE_THREAD)

pytest_plugins = ["tests.late_host"]

# Outside tools, and whole campaigns and trainings. `make test` leaves them to `make test-slow`.
SLOW = (
    "api/test_own_machine.py::test_a_campaign",
    "api/test_own_machine_served.py",
    "campaign/test_boards_on_ports.py",
    "campaign/test_page.py",
    "campaign/test_site_campaigns.py",
    "campaign/test_statistics.py",
    "campaign/test_trips.py",
    "campaign/test_workers.py",
    "cli/test_demo.py",
    "cli/test_saved_recordings.py",
    "datasheet/",
    "deploy/",
    "firmware/",
    "monitor/test_measured.py",
    "monitor/test_replays.py",
    "monitor/test_running.py",
    "formats/test_opcua_of_0_1_0.py",
    "identify/test_identify.py",
    "identify/test_page.py",
    "identify/test_unkind_starts.py",
    "identify/test_slots.py::test_identify_writes",
    "identify/test_slots.py::test_the_coupled_circuits",
    "models/amb/test_models.py",
    "models/envelope/test_train_envelope.py",
    "models/inverter/test_train_inverter.py",
    "models/power/test_power_drive_c.py",
    "models/test_fits.py::test_the_card",
    "models/som/test_planes.py::test_maps",
    "models/som/test_planes.py::test_the_page",
    "models/test_shipped.py",
    "opcua/test_alarm_viewer.py",
    "opcua/detector/",
    "opcua/services/test_cut_link.py::test_five_seconds",
    "opcua/services/test_items.py::test_sampling_at_5_s",
    "opcua/services/test_node_opcua_services.py",
    "opcua/services/test_secure_sessions.py",
    "opcua/test_companion.py",
    "opcua/test_node_opcua.py",
    "opcua/test_nodeset.py",
    "opcua/test_secure_profile.py",
    "opcua/test_setpoints.py",
    "protection/test_closed_loop.py::test_after_its_trip",
    "protection/test_relay_suites.py",
    "report/test_whole_page.py",
    "scenarios/test_builtin.py",
    "scenarios/test_touchdowns.py::test_a_board",
    "scenarios/test_touchdowns.py::test_a_touchdown_in",
    "service/test_by_hand.py",
    "service/test_faults_in_plots.py::test_the_plots_show",
    "service/test_live_map.py::test_a_browser",
    "service/test_logins.py",
    "service/test_plant.py",
    "service/test_plant_http.py::test_the_overview",
    "service/test_serve.py",
    "service/test_whole_result.py",
    "test_docs.py::test_the_guide_leads",
    "test_own_model.py",
    "test_pytest_plugin.py",
    "twin/fmu/",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if given.get("clock") == "realtime":
            item.add_marker("realtime")
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")


def _fail_a_skip(report):
    """CI has everything installed, so a skip there would hide a test that never runs."""
    if report.skipped and os.environ.get("ROTORTWIN_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, with ROTORTWIN_NO_SKIPS set: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_a_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_a_skip((yield))
