"""The shipped model on the ITSC recordings, which are labelled by those who measured them."""

import math
from dataclasses import replace

import pytest

from rotortwin.boards.attach import plan_board
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.catalogue import load_model
from rotortwin.models.files import write_model
from rotortwin.models.stator.severity import ShortedTwin, measure_shorts
from rotortwin.models.stator.training import SAMPLING
from rotortwin.models.windows import play
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.twin.induction import InductionMotor, Nameplate
from tests import itsc

pytestmark = pytest.mark.skipif(itsc.find_folder() is None, reason=itsc.MISSING)


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    """Every file that is not doubtful, against one of the other healthy files, in turn.

    The shorts of 10 % are left out: they are about as large as a day's change of the mains.
    """
    files = [file for file in itsc.read_index() if not file.doubtful and file.percent != 10]
    folder, loaded = tmp_path_factory.mktemp("itsc"), {}
    for index, file in enumerate(files):
        others = [each for each in files if each.healthy and each != file]
        reference = others[index % len(others)]
        path = itsc.write_scenario(
            file, folder, reference, identify="place", settle="0 s", max_window="0.4 s"
        )
        loaded[file] = load_scenario(path)
    return loaded


def scores(model, scenarios):
    with plan_board(f"builtin:{model}").attach() as board:
        return [run(each, board, RunOptions("lockstep", 0)).score for each in scenarios]


def test_healthy_or_phase_is_right_in_99_percent_of_measured_windows(scenarios):
    windows = [score.windows for score in scores("stator", scenarios.values())]
    judged = sum(each.judged for each in windows)
    assert judged > 900
    assert sum(each.correct for each in windows) >= 0.99 * judged


def test_three_recordings_calibrate_the_severity_of_85_percent_of_the_rest(scenarios, tmp_path):
    faulty = [file for file in scenarios if not file.healthy]
    three = [
        next(file for file in faulty if (file.label[-1], file.percent) == wanted)
        for wanted in (("a", 20), ("b", 30), ("c", 40))
    ]
    twin = ShortedTwin(InductionMotor(Nameplate(559.3, 230, 3, 1725 * math.tau / 60, 60, 0.62)), 0)
    shorts = [short for file in three for short in measure_shorts(play(scenarios[file], SAMPLING))]
    shipped, path = load_model("stator"), tmp_path / "calibrated.safetensors"
    write_model(replace(shipped, arrays=shipped.arrays | twin.curve(twin.calibrate(shorts))), path)
    rest = [file for file in faulty if file not in three]
    episodes = [score.episodes[0] for score in scores(path, [scenarios[file] for file in rest])]
    right = [
        episode.identified and min(round(10 * episode.severity_estimate), 4) == file.percent / 10
        for file, episode in zip(rest, episodes, strict=True)
    ]
    assert sum(right) >= 0.85 * len(rest)
