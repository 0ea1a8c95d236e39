"""The manual's limits: what lies within is read, and what lies past is refused."""

import os

import pytest

from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.errors import InputError
from rotortwin.files.document import Document
from rotortwin.models.catalogue import load_model
from rotortwin.recordings import reader
from rotortwin.scenarios.recording_file import layout_of, read_recording
from rotortwin.scenarios.scenario_file import load_scenario

HEAD = "machine: dc-motor\n"


def open_recording(path, rate=None):
    return reader.open_recording(path, layout_of(rate))


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="f.yaml"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    "read, size, limit",
    [
        (Document, 1_001_000, "1 MB"),
        (load_model, 501_000_000, "500 MB"),
        (read_recording, 1_001_000_000, "1,000 MB"),
        (open_recording, 20_001_000_000, "20,000 MB"),
    ],
)
def test_a_file_that_is_too_large_is_refused_unread(saved, read, size, limit):
    path = saved("")
    os.truncate(path, size)  # a hole, which takes no disk
    with pytest.raises(InputError, match=f"the limit for such a file is {limit}"):
        read(path)
    path.unlink()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("read", [Document, load_model, open_recording])
def test_what_is_no_file_is_refused_and_not_waited_for(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    for path, kind in ((tmp_path / "pipe", "a pipe"), (tmp_path, "a folder")):
        with pytest.raises(InputError, match=f"this is {kind}"):
            read(path)


def nested(depth):
    return "a: " + "[" * (depth - 1) + "1" + "]" * (depth - 1)


def test_values_nest_twenty_deep(saved):
    assert str(Document(saved(nested(20))).data).count("[") == 19
    for text in (nested(21), "- " * 2000, "[" * 200_000, "a: &a [*a]"):
        with pytest.raises(InputError, match=r"f\.yaml:1: values are nested more than 20 deep"):
            Document(saved(text))


def test_aliases_work_but_cannot_blow_a_file_up(saved):
    assert Document(saved("a: &a {b: 1}\nc: {<<: *a, d: 2}")).data["c"] == {"b": 1, "d": 2}
    levels = [f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 10)}]\n" for n in range(12)]
    with pytest.raises(InputError, match="aliases expand this file past 1 MB"):
        Document(saved("k0: &k0 word\n" + "".join(levels)))


def test_a_scenario_lasts_from_a_step_to_thirty_days(saved):
    for duration, seconds in (("1 ms", 0.001), ("30 days", 2_592_000)):
        assert load_scenario(saved(f"{HEAD}duration: {duration}")).duration == seconds
    for duration in ("0.4 ms", "-1 s", "721 h", "1e90 s"):
        with pytest.raises(InputError, match=r"f.yaml:2: duration: .* outside 1 ms to 30 days"):
            load_scenario(saved(f"{HEAD}duration: {duration}"))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("faults: [{inject: overload, severity: 150 %, runs: 1000001}]", "from 1 to 1000000"),
        ("faults: [{inject: overload, severity: 150 %, ramp: 31 days}]", "limit of 30 days"),
        (
            f"settings: {{load: [{', '.join(f'{n} %' for n in range(50))}]}}\n"
            f"faults: [{{inject: overload, severity: [{', '.join(['150 %'] * 41)}]}}]",
            "2,050 combinations, and the limit is 2,000",
        ),
    ],
)
def test_a_campaign_past_a_limit_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_campaign(saved(HEAD + text))


def test_a_recordings_rate_is_from_1_hz_to_100_mhz(saved):
    for step, rate in (("1", 1), ("1e-8", 1e8)):
        assert read_recording(saved(f"t (s),ia\n0,1\n{step},2\n", "r.csv")).rate == rate
    for step in ("2", "1e-9"):
        with pytest.raises(InputError, match="outside 1 Hz to 100 MHz"):
            read_recording(saved(f"t (s),ia\n0,1\n{step},2\n", "r.csv"))
    with pytest.raises(InputError, match="outside 1 Hz to 100 MHz"):
        read_recording(saved("not read", "r.csv"), 2e8)


@pytest.mark.parametrize(
    "text, rate, cause",
    [
        ("ia\n1\n2\n", 1e4, "less than a millisecond"),
        ("ia\n" + "1\n" * 2_592_001, 1, "over the limit of 30 days"),
        ("1," * 10_001, 1000, "r.csv:1: this line has over 20,000 characters"),
        ("title\n" * 500 + "ia\n1\n2\n", 1000, "no rows of numbers at the top"),
        ("ia,label\n" + "1,a\n1,b\n" * 50_001, 1000, "r.csv:100002: the label changes more than"),
    ],
    ids=["short", "long", "wide", "preamble", "labels"],
)
def test_a_recording_past_a_limit_is_refused(saved, text, rate, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(saved(text, "r.csv"), rate)


def test_too_many_values_are_refused_before_the_end_is_read(saved, monkeypatch):
    monkeypatch.setattr("rotortwin.recordings.reader.MAX_VALUES", 30_000)
    assert open_recording(saved("ia\n" + "1\n" * 30_000, "r.csv"), 1000).length == 30_000
    with pytest.raises(InputError, match="the limit is 30,000 values"):
        open_recording(saved("ia\n" + "1\n" * 100_000 + "damaged\n", "r.csv"), 1000)


def test_a_packed_file_is_refused_by_the_length_that_it_states(tmp_path, monkeypatch):
    arrow = pytest.importorskip("pyarrow", reason="needs the 'parquet' extra")
    from pyarrow.parquet import write_table

    monkeypatch.setattr("rotortwin.recordings.reader.MAX_VALUES", 300_000)
    write_table(arrow.table({"ia": [1.0] * 200_000 + [None] * 200_000}), tmp_path / "r.parquet")
    with pytest.raises(InputError, match="the limit is 300,000 values"):
        open_recording(tmp_path / "r.parquet", 1000)
