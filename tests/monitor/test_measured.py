"""The monitor on measured shorts, from a board on a real port."""

import numpy as np
import pytest

from tests import itsc
from tests.boards.processes import behind_a_pty
from tests.cli.command import rotortwin
from tests.firmware.sampler import HostBuild
from tests.hil.link_runs import posix
from tests.monitor.replay import replayed
from tests.monitor.rig import monitoring, plugged, until

pytestmark = [posix, pytest.mark.skipif(not itsc.find_folder(), reason=itsc.MISSING)]


def samples(file):
    return np.loadtxt(file.path, delimiter=",")


def test_it_names_each_phase_through_a_pulled_cable_and_a_restart_and_replays(tmp_path):
    files = itsc.read_index()
    reference, healthy, _ = (samples(file) for file in files if file.healthy)
    clear = (f for f in files if f.percent == 30 and not f.doubtful and f.onset > 1)
    shorts = {file.label: samples(file) for file in clear}
    a, b, c = sorted(shorts)
    saved = []

    def short(monitor, label):
        # Files do not follow on, so each begins with a gap.
        board.play(1, shorts[label], 1)
        monitor.expect(f"verdict +{label}")
        saved.append(tmp_path / monitor.expect_saved())

    with plugged(tmp_path, reference) as board:
        with monitoring(tmp_path, "stator", "--commission", "4 s", "--settle", "0.2 s") as first:
            first.expect("commissioned")
            board.idle = healthy
            short(first, a)
            board.pull()
            first.expect("no board")
            until(lambda: first.metrics()["verdict", "no_answer"])
            board.plug()
            first.expect("verdict +healthy")
            short(first, b)
        kept = (tmp_path / "pump/reference.csv").read_bytes()
        with monitoring(tmp_path, "stator", "--commission", "4 s", "--settle", "0.2 s") as second:
            second.expect("The reference is 4 s from")
            short(second, c)

    assert (tmp_path / "pump/reference.csv").read_bytes() == kept
    assert set(first.verdicts) - {"unknown"} == {"healthy", a, b}
    assert set(second.verdicts) - {"unknown"} == {"healthy", c}
    for scenario, label in zip(saved, (a, b, c), strict=True):
        result, live, again = replayed(scenario, "builtin:stator", tmp_path / label[-1])
        assert result.outcome == "pass", result.reasons
        assert live == again
        assert sum(said == label for said, *_ in live) >= 10
    assert rotortwin(tmp_path, "check", saved[0]).returncode == 0


def test_the_exported_esp32_project_feeds_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ROTORTWIN_CACHE", str(tmp_path / "cache"))
    files = itsc.read_index()
    short = next(f for f in files if f.percent == 40 and not f.doubtful and f.onset > 1)
    healthy = samples(next(file for file in files if file.healthy))
    amperes = np.concatenate([healthy, samples(short)])
    command = HostBuild(scale=np.abs(amperes).max()).command(tmp_path, amperes, 1000, speed=2)
    with behind_a_pty(command) as url:
        (tmp_path / "ttyCLAMP").symlink_to(url)
        with monitoring(tmp_path, "stator", "--commission", "2 s") as monitor:
            monitor.expect("commissioned")
            monitor.expect(f"verdict +{short.label}")
