from dataclasses import replace

import numpy as np
import pytest

from rotortwin.errors import InputError
from rotortwin.models.model import Input
from rotortwin.models.recordings import load_recordings
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, labels_of, play, split_runs
from rotortwin.scenarios.machines import load_machine
from rotortwin.twin.machine import Fault

SAMPLING = Sampling((Input(name="current"),), rate=1000, window=100, period=100)


def write_csv(path, labels):
    """A ramp of one per sample, so that a value tells which sample it is."""
    rows = [f"{n / 1000},{n},{label}" for n, label in enumerate(labels)]
    path.write_text("\n".join(["t,current,label", *rows]))
    return path


def test_a_staged_run_gives_the_windows_that_the_scorer_would_judge():
    stages = [
        Stage(0.3, {"load": 0.5}, commission=True),
        Stage(0.25),
        Stage(0.65, fault=Fault("overload", severity=1.5)),
    ]
    run = play(staged(load_machine("dc-motor"), stages), SAMPLING, seed=3, settle=0.3)

    assert run.reference_starts.tolist() == [0, 100, 200]
    assert run.starts.tolist() == [300, 400, 900, 1000, 1100]
    assert run.labels == ("healthy",) * 2 + ("overload",) * 3
    np.testing.assert_equal(run.severities, [np.nan, np.nan, 1.5, 1.5, 1.5])
    # A DC motor's current follows its load, and is 9.8 A at rated load.
    assert run.references[0].mean() == pytest.approx(0.5 * 9.8, rel=0.1)
    assert run.windows[-1].mean() == pytest.approx(1.5 * 9.8, rel=0.1)


def test_values_are_quantised_and_clipped_as_on_a_board():
    coarse = replace(SAMPLING, inputs=(Input(name="current", full_scale=8.0),), bits=4)
    stages = [Stage(0.2, {"load": 0.0}), Stage(0.3, {"load": 1.2})]
    values = play(staged(load_machine("dc-motor"), stages), coarse).values
    assert set(values.ravel()) <= set(range(8))
    assert values[-1] == 7


def test_unlabelled_rows_and_double_faults_give_no_windows(tmp_path):
    labels = ["healthy"] * 250 + [""] * 100 + ["wear"] * 250 + ["wear+overload"] * 200
    path = write_csv(tmp_path / "a.csv", labels)
    (scenario,) = load_recordings([path], declared={"wear": "fault"})
    run = play(scenario, SAMPLING)
    assert run.labels == ("healthy", "healthy", "wear", "wear")
    np.testing.assert_allclose(run.windows[:, 0, 0], [0, 100, 400, 500], atol=0.2)


def test_a_scenario_file_brings_its_truth_settling_time_and_reference(tmp_path):
    write_csv(tmp_path / "a.csv", ["healthy"] * 600)
    (tmp_path / "a.yaml").write_text(
        "recording: {file: a.csv, reference: a.csv}\n"
        "truth: [{from: 0.1 s, to: 0.6 s, label: brush_wear, severity: 20 %}]\n"
        "expect: {settle: 0.3 s}\n"
    )
    run = play(load_recordings([tmp_path / "a.yaml"])[0], SAMPLING)
    assert len(run.references) == 6
    np.testing.assert_allclose(run.windows[:, 0, 0], [400, 500], atol=0.2)
    assert run.severities.tolist() == [0.2, 0.2]


def test_a_file_with_no_labels_is_refused_unless_they_are_known(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("1.5\n" * 200)
    with pytest.raises(InputError, match="no 'label' column"):
        load_recordings([path], 1000, ["current"])
    (scenario,) = load_recordings([path], 1000, ["current"], unlabelled="healthy")
    assert play(scenario, SAMPLING).labels == ("healthy", "healthy")


def test_a_file_cannot_be_given_twice(tmp_path):
    path = write_csv(tmp_path / "a.csv", ["healthy"] * 200)
    for again in (path, tmp_path / ".." / tmp_path.name / "a.csv"):
        with pytest.raises(InputError, match="given twice"):
            load_recordings([path, again])


def test_the_same_samples_are_refused_under_another_name(tmp_path):
    path = write_csv(tmp_path / "a.csv", ["healthy"] * 200)
    copy = write_csv(tmp_path / "copy.csv", ["healthy"] * 200)
    write_csv(tmp_path / "reference.csv", ["healthy"] * 100)
    scenario = tmp_path / "a.yaml"
    scenario.write_text("recording: {file: a.csv, reference: reference.csv}")
    for again in (copy, scenario):
        with pytest.raises(InputError, match=rf"{again.name} repeats .*a\.csv"):
            load_recordings([path, again])


def test_recordings_may_share_a_reference(tmp_path):
    reference = write_csv(tmp_path / "reference.csv", ["healthy"] * 100)
    paths = [tmp_path / "a.yaml", tmp_path / "b.yaml"]
    for path, rows in zip(paths, (200, 300), strict=True):
        write_csv(path.with_suffix(".csv"), ["brush_wear"] * rows)
        path.write_text(f"recording: {{file: {path.stem}.csv, reference: reference.csv}}")
    assert len(load_recordings([*paths, reference])) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [({"rate": 2000}, "at up to 1000 Hz"), ({"inputs": (Input(name="ia"),)}, "no channel 'ia'")],
)
def test_a_recording_that_cannot_feed_the_model_is_named(tmp_path, change, message):
    (scenario,) = load_recordings([write_csv(tmp_path / "a.csv", ["healthy"] * 200)])
    with pytest.raises(InputError, match=rf"a\.csv .*{message}"):
        play(scenario, replace(SAMPLING, **change))


@pytest.mark.parametrize("seed", range(5))
def test_a_split_takes_whole_runs_and_trains_on_every_label(tmp_path, seed):
    one = play(load_recordings([write_csv(tmp_path / "a.csv", ["healthy"] * 200)])[0], SAMPLING)
    labels = ["healthy"] * 8 + ["wear"] * 2 + ["short"]
    runs = [replace(one, labels=(label, label)) for label in labels]
    train, test = split_runs(runs, seed)
    assert sorted(map(id, train + test)) == sorted(map(id, runs))
    assert labels_of(train) == ("healthy", "short", "wear")
    assert [run.labels[0] for run in test] == ["healthy", "healthy", "wear"]
