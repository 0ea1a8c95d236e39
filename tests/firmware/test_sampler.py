"""`rotortwin export sampler`, against a stand-in for ESP-IDF's ADC driver."""

import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.firmware.esp32 import CHIPS
from rotortwin.firmware.export import write_files
from rotortwin.hil.link.messages import Capture, Decoder, Log, Record, Source
from rotortwin.scenarios.recording_file import read_recording
from tests.boards.processes import behind_a_pty
from tests.firmware.platforms import STRICT, need_header
from tests.firmware.sampler import BIAS, HostBuild, program
from tests.firmware.vendors import exchange
from tests.hil.link_runs import posix

ESP32 = HostBuild(scale=30, sanitized=True)
S3 = HostBuild("esp32s3", "usb", ("ia", "ib", "ic", "va", "vb", "vc"), 2000, 30, sanitized=True)
C3 = HostBuild("esp32c3", "usb", ("ia", "ib"), 12_000, 30, idf_minor=3, sanitized=True)
FAST = HostBuild(rate=10_000, scale=30)
FINE_RATE = 200_000
AMPERES = 40.0  # 1.33 V, which reaches far into the ADC's bend
# A board may miss the first packet, as it boots. A host repeats its request.
REQUEST = bytes(64) + Record().encode()


def phasors(channels):
    """Each a little smaller than the one before, so that no two can change places."""
    numbers = np.arange(channels)
    return AMPERES * (1 - 0.02 * numbers) * np.exp(-2j * np.pi / 3 * numbers)


def waves(amplitudes, hertz=50):
    """A tenth of a second."""
    t = np.arange(FINE_RATE // 10) / FINE_RATE
    return np.real(np.exp(2j * np.pi * hertz * t)[:, None] * amplitudes)


def fit(t, values, hertz=50):
    """Return each column's phasor, its mean, and the largest error that these leave."""
    turn = 2 * np.pi * hertz * t
    basis = np.column_stack([np.cos(turn), -np.sin(turn), np.ones_like(t)])
    weights = np.linalg.lstsq(basis, values)[0]
    return weights[0] + 1j * weights[1], weights[2], abs(values - basis @ weights).max()


def assert_true_to(amplitudes, t, values):
    """A wrong rate, or a sample out of its place, leaves too large an error."""
    found, means, error = fit(t, values)
    assert abs(found) == approx(abs(amplitudes), rel=5e-4)
    assert np.degrees(np.angle(found / found[0] / amplitudes * amplitudes[0])) == approx(
        0, abs=0.01
    )
    assert means == approx(0, abs=0.02) and error < 0.004 * AMPERES


@dataclass
class Heard:
    source: Source
    indices: np.ndarray
    counts: np.ndarray
    logs: list[str]
    line_bytes: int

    @property
    def t(self):
        return self.indices / self.source.rate

    @property
    def values(self):
        scales, zeros = np.array([line for _, *line in self.source.channels]).T
        return (self.counts - zeros) * scales

    @property
    def gaps(self):
        """The length of each, in samples."""
        return [step - 1 for step in np.diff(self.indices) if step != 1]


@pytest.fixture
def listen(tmp_path):
    def run(build, values=None, **scene):
        channels = len(build.channels)
        values = waves(phasors(channels)) if values is None else values
        scene = {"speed": 10**6, "end_at_ms": 1500} | scene
        done = exchange(
            program(build), REQUEST, **build.scene(tmp_path, values, FINE_RATE), **scene
        )
        assert (done.returncode, done.stderr) == (0, b"")
        source, *messages = Decoder().messages(done.stdout)
        indices, words = [], b""
        for each in messages:
            if isinstance(each, Capture):
                indices += range(each.first, each.first + len(each.words) // (2 * channels))
                words += each.words
        counts = np.frombuffer(words, "<u2").reshape(-1, channels)
        logs = [each.text for each in messages if isinstance(each, Log)]
        return Heard(source, np.array(indices), counts, logs, len(done.stdout))

    return run


def record(url, path, duration):
    options = ["--board", url, "-o", str(path), "--duration", duration, "--timeout", "30"]
    return CliRunner().invoke(app, ["record", *options])


@posix
@pytest.mark.parametrize("build", [ESP32, S3, C3], ids=str)
def test_record_takes_sine_waves_from_it_and_so_does_the_next_host(tmp_path, build):
    amplitudes = phasors(len(build.channels))
    with behind_a_pty(build.command(tmp_path, waves(amplitudes), FINE_RATE)) as url:
        for path in (tmp_path / "first.csv", tmp_path / "second.csv"):
            done = record(url, path, "0.5 s")
            assert done.exit_code == 0 and "clipped" not in done.output, done.exception
            recording = read_recording(path)
            assert (recording.names, recording.rate) == (build.channels, approx(build.rate))
            assert_true_to(amplitudes, np.arange(build.rate // 2) / build.rate, recording.samples)


@posix
def test_a_host_that_went_away_without_a_word_is_followed_by_another(tmp_path):
    with behind_a_pty(ESP32.command(tmp_path, waves(phasors(3)), FINE_RATE)) as url:
        with Path(url).open("r+b", buffering=0) as port:
            port.write(REQUEST + Record().encode()[:3])  # the cable is pulled within a frame
            heard = b""
            while len(heard) < 1000:
                heard += port.read(1000)
        done = record(url, tmp_path / "a.csv", "0.3 s")
    assert done.exit_code == 0, done.exception
    assert_true_to(phasors(3), np.arange(300) / 1000, read_recording(tmp_path / "a.csv").samples)


@posix
def test_record_shows_a_line_that_is_too_slow_as_gaps_of_the_right_length(tmp_path):
    slow = replace(FAST, edits=(("BAUD 921600", "BAUD 230400"),))
    command = slow.command(tmp_path, waves(phasors(3)), FINE_RATE, host_baud=230_400)
    with behind_a_pty(command) as url:
        done = record(url, tmp_path / "a.csv", "1 s")
    assert "samples were lost" in str(done.exception)
    rows = np.genfromtxt(tmp_path / "a.csv", delimiter=",", skip_header=1)
    rows = rows[~np.isnan(rows[:, 1])]
    assert 1000 < len(rows) < 6000 and rows[-1, 0] > 0.6
    assert_true_to(phasors(3), rows[:, 0], rows[:, 1:])


def test_balanced_currents_get_no_negative_sequence_from_the_skew(listen):
    """16 us from one channel to the next would give 0.29 % at 50 Hz."""
    turn = np.exp(2j * np.pi / 3 * np.arange(3))
    heard = listen(ESP32, waves(AMPERES / turn))
    found = fit(heard.t, heard.values)[0]
    assert abs(found @ turn**2) / abs(found @ turn) < 5e-5


@pytest.mark.parametrize(
    ("hertz", "least", "most"),
    [(250, 0.998, 1.002), (400, 0.64, 0.72), (600, 0, 3e-4), (950, 0, 3e-4), (4050, 0, 3e-4)],
)
def test_the_filter_passes_a_quarter_of_the_rate_and_stops_aliases(listen, hertz, least, most):
    heard = listen(ESP32, waves(phasors(3), hertz), end_at_ms=1000)
    gains = abs(fit(heard.t, heard.values, hertz)[0] / phasors(3))
    assert least <= gains.min() and gains.max() <= most


@pytest.mark.parametrize("ppm", [-181_818, -24_390, 3_000_000])
def test_the_rate_is_right_though_the_driver_gives_another(listen, ppm):
    heard = listen(ESP32, adc_clock_ppm=ppm, end_at_ms=1100)
    assert len(heard.indices) > 400 and not heard.gaps
    hertz = 50 * (1 + np.linspace(-1e-3, 1e-3, 41))
    errors = [fit(heard.t, heard.values, each)[2] for each in hertz]
    assert hertz[np.argmin(errors)] == approx(50, rel=5e-4) and min(errors) < 0.005 * AMPERES


@pytest.mark.parametrize("milliseconds", [14, 19, 21, 27, 45, 300])
def test_a_late_interrupt_leaves_one_gap_of_the_right_length(listen, milliseconds):
    heard = listen(ESP32, late_at_ms=800, late_for_ms=milliseconds)
    [gap] = heard.gaps
    assert milliseconds < gap < milliseconds + 40
    assert_true_to(phasors(3), heard.t, heard.values)


@pytest.mark.parametrize("at_ms", [10, 530, 534, 538, 800])
def test_an_interrupt_that_is_a_little_late_costs_nothing(listen, at_ms):
    """Most of these fall on the two ends of the time in which the ADC is timed."""
    heard = listen(ESP32, late_at_ms=at_ms, late_for_ms=7, end_at_ms=1000)
    assert not heard.gaps
    assert_true_to(phasors(3), heard.t, heard.values)


def test_one_lost_conversion_is_a_gap_and_exchanges_no_channels(listen):
    heard = listen(ESP32, lose_at_ms=800)
    assert heard.gaps == [16] and "out of turn" in heard.logs[0]
    for part in (heard.t < 0.2, heard.t > 0.4):
        assert_true_to(phasors(3), heard.t[part], heard.values[part])


@pytest.mark.parametrize("build", [S3, C3], ids=str)
def test_a_usb_host_that_stops_reading_finds_a_gap(listen, build):
    heard = listen(build, pause_at_ms=700, pause_for_ms=400)
    assert 0.2 < sum(heard.gaps) / build.rate < 0.4 and heard.t[-1] > 0.9
    assert_true_to(phasors(len(build.channels)), heard.t, heard.values)


def test_a_clipped_peak_reaches_the_host_as_an_end_of_the_range(listen):
    """This ADC takes 0.14 to 3.147 V. A sine is beyond a level for acos(level / peak) / pi."""
    heard = listen(FAST, waves(np.full(3, 2.0 * FAST.scale)))
    for end, level in ((0, BIAS - 0.14), (65_535, 3.147 - BIAS)):
        assert np.mean(heard.counts == end) == approx(np.arccos(level / 2) / np.pi, abs=0.01)


def test_export_knows_how_much_of_the_line_it_takes(listen):
    for build in (ESP32, FAST):
        heard = listen(build)
        share = 10 * heard.line_bytes / np.ptp(heard.t) / 921_600
        assert not heard.gaps and share < build.sampler.line_share < share + 0.01


def test_a_chip_with_no_calibration_says_so_and_sends(listen):
    heard = listen(C3, calibrated=0, end_at_ms=700)
    assert len(heard.indices) > 1000 and "no calibration" in heard.logs[0]


@pytest.mark.parametrize(
    ("edit", "scene", "words"),
    [
        (('"ib", 35', '"ib", 25'), {}, "GPIO 25, for ib, is not a pin of ADC1"),
        (('"ic", 32', '"ic", 34'), {}, "GPIO 34, for ic, is used twice"),
        (("CONVERSION_RATE 62500", "CONVERSION_RATE 10000"), {}, "could not start"),
        (("SWAP 1u", "SWAP 0u"), {}, "out of turn"),
        (("    lift_conversion_limit..;", ""), {}, "out of turn"),
        (("    esp_rom_delay_us.*", ""), {}, "gives no conversions"),
        (None, {"adc_clock_ppm": -400_000}, "slower than"),
    ],
)
def test_a_board_that_cannot_sample_says_why_and_sends_no_samples(listen, edit, scene, words):
    heard = listen(replace(FAST, rate=1000, edits=(edit,)) if edit else FAST, **scene)
    assert words in heard.logs[0] and not len(heard.indices)


def test_an_esp32s_two_point_calibration_would_spoil_the_peaks(listen):
    heard = listen(replace(FAST, edits=(("TP_ENABLE=n", "TP_ENABLE=y"),)), end_at_ms=700)
    assert fit(heard.t, heard.values)[2] > 0.1 * AMPERES


def test_an_early_esp_idf_stops_the_build():
    with pytest.raises(AssertionError, match=r"needs ESP-IDF 5\.3"):
        program(HostBuild(idf_minor=2))


def test_a_c3_needs_no_floating_point_for_a_conversion(tmp_path):
    flags = ["--specs=picolibc.specs", "-march=rv32imc", "-mabi=ilp32"]
    need_header(compiler := "riscv64-unknown-elf-gcc", "math.h", *flags)
    write_files(C3.sampler.project(), tmp_path)
    command = [compiler, *flags, *STRICT, "-O2", "-S", "-o-", tmp_path / "main" / "resampler.c"]
    code = subprocess.check_output(command, text=True).partition("resampler_add:")[2]
    assert {line.split()[1] for line in code.splitlines() if "\tcall\t" in line} <= {
        "__divdi3",
        "memset",
    }
    assert "mul" in code


@pytest.fixture
def exporting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, ["export", *words], catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("words", "build"),
    [
        ([], HostBuild()),
        (["--target", "esp32", "--detector", "spectral"], FAST),
        (["--detector", "power", "--chip", "s3"], S3),
        (["--chip", "c3", "--channels", "ia, ib", "--rate", "12 kHz"], C3),
        (["--detector", "mine.yaml"], HostBuild(channels=("flow",), rate=500)),
        (["--detector", "mine.py::judge"], HostBuild(channels=("level",), rate=40)),
    ],
)
def test_export_takes_channels_and_rate_from_a_model_or_the_options(exporting, words, build):
    detector = "{channels: [flow], rate: 500 Hz, window: 1 s, labels: [healthy, fault]}"
    Path("mine.yaml").write_text(f"port: python:mine.py::judge\ndetector: {detector}\n")
    keys = "channels=['level'], rate='40 Hz', window='1 s', labels=['healthy']"
    code = f"from rotortwin import api\n@api.detector({keys})\ndef judge(window): ...\n"
    Path("mine.py").write_text(code)
    said = exporting("sampler", *words)
    assert f"{build.channels[0]} on GPIO {CHIPS[build.chip].adc_pins[0]}" in said
    for name, text in build.sampler.project().items():
        assert Path(f"sampler-{build.chip}", name).read_text("utf-8") == text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sampler --detector spectral --baud 460800", r"10000 Hz need 6\d{5} baud, not 460800"),
        ("sampler --baud 6000000", "reaches 5000000 baud"),
        ("sampler --rate 11kHz", "ia, ib, ic at 10 to 10416 Hz, not at 11000 Hz"),
        ("sampler --rate 100.5Hz", "whole number"),
        ("sampler --detector power --chip esp32c3", "can sample 5 channels, not 6"),
        ("sampler --channels ia,IA", "stands twice"),
        ('sampler --channels ia,b"', "cannot name a channel"),
        ("sampler --channels ia,", "cannot name a channel"),
        ("sampler --target c2000", "only for --target esp32"),
        ("sampler --line usb", "no USB of its own"),
        ("stator --target esp32 --rate 2kHz", "--rate is only for `export sampler`"),
    ],
)
def test_export_refuses_what_cannot_work_and_writes_nothing(exporting, words, message):
    with pytest.raises(InputError, match=message):
        exporting(*words.split())
    assert not list(Path().iterdir())


def test_a_sampler_and_a_model_do_not_share_a_folder(exporting):
    model, sampler = ["som", "--target", "esp32"], ["sampler"]
    for first, second in ((model, sampler), (sampler, model)):
        exporting(*first, "-o", first[0])
        with pytest.raises(InputError, match="would be built too"):
            exporting(*second, "-o", first[0], "--force")
