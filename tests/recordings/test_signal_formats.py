import csv
import gc
import math
import sys

import numpy as np
import pytest

from rotortwin.errors import InputError
from rotortwin.recordings.writers import signals_writer
from rotortwin.scenarios.recording_file import read_recording
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.scenarios.simulation import write_signals
from rotortwin.twin.machine import Channel
from tests.hil.runs import BRIEF, write

asammdf = pytest.importorskip("asammdf", reason="needs the mdf extra")
pq = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")
pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")

TIME = np.arange(200) / 1000
WAVE = np.sin(math.tau * 50 * TIME)


def parquet(folder, **columns):
    pq.write_table(pa.table(columns), folder / "r.parquet")
    return folder / "r.parquet"


def mdf(folder, *groups, version="4.10"):
    with asammdf.MDF(version=version) as file:
        for signals in groups:
            file.append(list(signals))
        return file.save(folder / "r", overwrite=True)


def signal(name, values=WAVE, time=TIME, **more):
    return asammdf.Signal(values, time, name=name, **more)


@pytest.mark.parametrize("name", ["s.parquet", "s.MF4"])
def test_each_format_gives_back_what_csv_does(tmp_path, name):
    scenario = load_scenario(write(tmp_path, BRIEF.replace("duration: 2 s", "duration: 7.5 s")))
    for path in (tmp_path / "s.csv", tmp_path / name):
        write_signals(scenario, 1, path, lambda *_: None)
    text, binary = read_recording(tmp_path / "s.csv"), read_recording(tmp_path / name)
    assert (binary.names, binary.rate, binary.labels) == (text.names, 10_000, text.labels)
    assert binary.labels[4999:5001] == ("healthy", "overload")
    np.testing.assert_allclose(binary.samples, text.samples, rtol=1e-6)
    assert {path.name for path in tmp_path.iterdir()} == {"scenario.yaml", "s.csv", name}


def test_other_programs_see_units_and_labels_as_text(tmp_path):
    for name in ("s.parquet", "s.mf4"):
        with signals_writer(tmp_path / name, [Channel("ia", "A", "", 1, 1)], ["label"]) as add:
            add(TIME[:2], WAVE[:2, None], [""])
            add(TIME[2:3], WAVE[2:3, None], ["overload"])
    assert pd.read_parquet(tmp_path / "s.parquet").label.tolist() == ["", "", "overload"]
    assert pq.read_schema(tmp_path / "s.parquet").field("ia").metadata == {b"unit": b"A"}
    with asammdf.MDF(tmp_path / "s.mf4") as file:
        assert file.get("label").samples.tolist() == [b"", b"", b"overload"]
        assert (file.get("ia").unit, file.get("ia").timestamps.tolist()) == ("A", [0, 1e-3, 2e-3])


def test_a_channels_name_is_no_formula_in_csv(tmp_path):
    channels = [Channel(name, "", "", 1, 1) for name in ('=sum(1,"2")', " @a", "a;=b", "ia")]
    with signals_writer(tmp_path / "s.csv", channels, ["label"]) as add:
        add(TIME[:1], -np.ones((1, 4)), ["healthy"])
    assert list(csv.reader((tmp_path / "s.csv").read_text().splitlines())) == [
        ["t (s)", '\'=sum(1,"2")', "' @a", "a =b", "ia", "label"],
        ["0", "-1", "-1", "-1", "-1", "healthy"],
    ]


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-05-31", periods=200, freq="1ms", tz="UTC", unit="ns"),
        pd.to_timedelta(np.arange(200), "ms"),
        pd.Index(TIME),
        pd.Index(np.arange(200.0), name="Time (ms)"),
    ],
)
def test_a_data_frames_index_is_its_time(tmp_path, index):
    columns = {"Ia (mA)": 1000 * WAVE, "remark": "fine", "Label": pd.Categorical(["Healthy"] * 200)}
    pd.DataFrame(columns, index).to_parquet(tmp_path / "r.parquet")
    recording = read_recording(tmp_path / "r.parquet")
    assert (recording.names, recording.rate, {*recording.labels}) == (("ia",), 1000, {"healthy"})
    np.testing.assert_allclose(recording.samples[:, 0], WAVE, atol=1e-12)


@pytest.mark.parametrize("version", ["3.30", "4.10"])
def test_a_loggers_counts_and_units_become_si(tmp_path, version):
    counts = signal("Ia", np.full(200, 300, np.int16), unit="mA", conversion={"a": 5.0, "b": 100.0})
    speed = signal("n", np.full(200, 1500.0), unit="1/min")
    torque = signal("M", np.full(200, 7.0), unit="Nm")
    slow = signal("oil", WAVE[::10], TIME[::10], unit="bar")
    path = mdf(tmp_path, [slow], [counts, speed], [torque], version=version)
    recording = read_recording(path, channels=["ia", "n", "M"])
    assert recording.rate == 1000
    assert recording.samples[7] == pytest.approx([1.6, 50 * math.pi, 7])
    with pytest.raises(InputError, match=r"'oil' and '.*' are not sampled at the same times"):
        read_recording(path)


def test_a_label_that_is_logged_on_change_holds_until_the_next(tmp_path):
    labels = signal("label", np.array([b"healthy", b"fault"]), TIME[[1, 198]], encoding="utf-8")
    recording = read_recording(mdf(tmp_path, [signal("ia")], [labels]))
    assert recording.labels == ("", *["healthy"] * 197, "fault", "fault")


def test_a_file_that_a_logger_did_not_finalize_is_read(tmp_path):
    path = mdf(tmp_path, [signal("ia")])
    content = bytearray(path.read_bytes())
    content[:8], content[60] = b"UnFinMF ", 1  # its cycle counters are yet to be updated
    path.write_bytes(content)
    np.testing.assert_array_equal(read_recording(path)["ia"], WAVE)
    assert path.read_bytes() == content


FIFTH = np.arange(200) == 4


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda f: parquet(f, t=TIME, ia=pa.array(WAVE, mask=FIFTH)), "sample 5: column 'ia' is"),
        (lambda f: parquet(f, t=TIME, ia=np.where(FIFTH, np.inf, 1)), "sample 5: 'inf' in column"),
        (lambda f: parquet(f, t=TIME[~FIFTH], ia=WAVE[1:]), "sample 5: the time goes from 0.003"),
        (lambda f: parquet(f, t=TIME, ia=["1,5"] * 200), "'ia' does not hold numbers"),
        (lambda f: parquet(f, t=TIME, ib=WAVE, ic=WAVE), "there is no column 'ia'"),
        (lambda f: parquet(f, t=TIME[:0], ia=WAVE[:0]), "at least two samples"),
        (lambda f: parquet(f, ia=WAVE), "give the rate"),
        (lambda f: mdf(f, [signal("ia", np.where(FIFTH, np.nan, 1))]), "sample 5: column 'ia' is"),
        (lambda f: mdf(f, [signal("ia", invalidation_bits=FIFTH)]), "sample 5: column 'ia' is"),
        (lambda f: mdf(f, [signal("ia", WAVE[1:], TIME[~FIFTH])]), "sample 5: the time goes"),
        (lambda f: mdf(f, [signal("ia", unit="blips")]), "unknown unit 'blips'"),
        (lambda f: mdf(f, [signal("ia", master_metadata=("angle", 2))]), "not sampled against"),
        (lambda f: f / "none.mf4", "No such file"),
    ],
)
def test_a_gap_or_a_doubt_is_refused_with_its_place(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        read_recording(make(tmp_path), channels=["ia"])


@pytest.mark.parametrize("share", [0, 0.02, 0.5])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_file_that_was_cut_off_is_refused_with_no_traceback(tmp_path, capfd, share):
    for path in (parquet(tmp_path, t=TIME, ia=WAVE), mdf(tmp_path, [signal("ia")])):
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
        with pytest.raises(InputError, match="this is not a whole"):
            read_recording(path)
    gc.collect()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "name, library, extra", [("s.parquet", "pyarrow", "parquet"), ("s.mf4", "asammdf", "mdf")]
)
def test_a_missing_library_is_named_with_its_extra(tmp_path, monkeypatch, name, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    (tmp_path / name).touch()
    for use in (read_recording, lambda path: signals_writer(path, [], []).__enter__()):
        with pytest.raises(InputError, match=rf"pip install 'rotortwin\[{extra}\]'"):
            use(tmp_path / name)
