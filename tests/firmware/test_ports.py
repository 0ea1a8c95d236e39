"""The vendors' ports, against stand-ins for what no CI can have."""

import re
import subprocess
from dataclasses import replace
from functools import cache

import pytest

from rotortwin.firmware.build import board_command
from rotortwin.firmware.c_model import translate
from rotortwin.firmware.export import project, write_files
from rotortwin.firmware.targets import TARGETS
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Ack, Decoder, Hello, Identity, Ready, Start, Sync
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.catalogue import find_model, load_model
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.twin.machine import Fault
from tests.boards.processes import behind_a_port
from tests.firmware.agreement import session, verdicts_in
from tests.firmware.platforms import need, talk
from tests.firmware.vendors import MODEL, Port, exchange, firmware
from tests.hil.runs import write

UART = Port("esp32", "esp32", "uart")
USB = Port("esp32", "esp32s3", "usb")
EARLY_USB = Port("esp32", "esp32c3", "usb", idf_minor=1)
C2000 = Port("c2000")
FAST = [
    Port("esp32", "esp32s3", "uart", baud=2_000_000),
    Port("esp32", "esp32c3", "uart", baud=1_000_000),
    replace(C2000, baud=2_500_000),
]
RING_BYTES = {"esp32": 32_768, "c2000": 16_384}

SHORT = """
machine: dc-motor
duration: 5 s
timeline:
  - {at: 1..2 s, inject: armature_short, severity: 10 %, for: 2 s}
expect: {within: 0.6 s, settle: 0.3 s, accuracy: 98 %}
"""
# A board may miss the first packet, as it boots. The bench repeats its hello.
PRELUDE = bytes(64)


def without(call):
    """An edit that removes each statement or setting which begins so."""
    return rf"(?m)^ *(?:ESP_ERROR_CHECK\()?{re.escape(call)}(?:[^;\n]*,\n)?.*\n", ""


def swapped(first, second):
    """An edit that moves the statement `second` before the statement `first`."""
    line = r"^[^\n]*{}[^;]*;\n"
    return rf"(?ms)({line.format(re.escape(first))}.*?)({line.format(re.escape(second))})", r"\2\1"


@cache
def samples():
    """Long enough for the C2000's 16-bit ring indices to wrap."""
    spec, stages = (
        load_model(MODEL).spec,
        [Stage(3), Stage(4, fault=Fault("armature_short", None, 0.1))],
    )
    values = play(staged(load_machine("dc-motor"), stages), Sampling.of(spec), seed=1).values
    scales = tuple(2 * abs(values).max(axis=0))
    stream = PRELUDE + Hello().encode() + session(1, spec, scales, values, [False] * len(values))
    assert len(stream) > 1 << 16
    return stream


def judgements(replies):
    return {
        key: replace(verdict, compute_us=0).encode()
        for key, verdict in verdicts_in(replies).items()
    }


@cache
def native_judgements():
    return judgements(talk(board_command("native", find_model(MODEL)), samples()))


def ring_ms(port):
    return 1000 * RING_BYTES[port.target] * 10 // port.baud


def replies_to(stream, port, *edits, **scene):
    done = exchange(firmware(port, *edits), stream, host_baud=port.baud, **scene)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def run_through(tmp_path, port, *edits, **options):
    with behind_a_port([str(firmware(port, *edits))]) as url:
        scenario = load_scenario(write(tmp_path, SHORT))
        return run(scenario, Board("board", "port", url), RunOptions("lockstep", 1, **options))


@pytest.mark.parametrize("port", [UART, USB, EARLY_USB, C2000], ids=str)
def test_a_port_passes_a_scenario(tmp_path, port):
    result = run_through(tmp_path, port)
    assert (result.outcome, result.score.windows.no_answer) == ("pass", 0)
    assert [episode.detected for episode in result.score.episodes] == [True]


def test_an_esp32_port_that_leaves_its_pins_unchanged_gives_no_answer_to_the_hello(tmp_path):
    """That works only with a console, or with an ESP-IDF whose bootloader leaves them connected."""
    unchanged = ("LINE, TX_PIN, RX_PIN", "LINE, UART_PIN_NO_CHANGE, UART_PIN_NO_CHANGE")
    result = run_through(tmp_path, UART, unchanged, hello_timeout=0.6)
    assert result.outcome == "error" and "no answer to the hello" in result.reasons[0]
    replies = replies_to(Hello().encode(), UART, unchanged, without("CONFIG_ESP_CONSOLE_NONE"))
    assert [type(each) for each in Decoder().messages(replies)] == [Identity]


@pytest.mark.parametrize("port", [UART, USB, EARLY_USB, C2000, *FAST], ids=str)
def test_a_port_gives_the_native_verdicts_and_times_one_that_nearly_fills_its_ring(port):
    milliseconds = ring_ms(port) * 95 // 100
    replies = replies_to(samples(), port, verdict_ms=milliseconds)
    assert judgements(replies) == native_judgements() != {}
    assert verdicts_in(replies)[1, 0].compute_us == pytest.approx(1000 * milliseconds, rel=0.01)


@pytest.mark.parametrize("port", [UART, USB, C2000], ids=str)
def test_a_verdict_that_outlasts_the_ring_costs_some_windows_and_no_wrong_verdict(port):
    found = judgements(replies_to(samples(), port, verdict_ms=ring_ms(port) + 50))
    assert found.items() < native_judgements().items()
    assert max(found) == max(native_judgements())


@pytest.mark.parametrize(
    ("port", "edit"),
    [
        (UART, without("uart_driver_install")),
        (UART, without("uart_param_config")),
        (UART, without("uart_set_pin")),
        (UART, swapped("uart_driver_install", "uart_set_pin")),
        (UART, ("TX_PIN, RX_PIN", "RX_PIN, TX_PIN")),
        (UART, ("SEND_RING 1024", "SEND_RING 128")),
        (UART, (r"waiting \? .* : 1u", "most")),
        (USB, without("usb_serial_jtag_driver_install")),
        (USB, ("USB_SERIAL_JTAG=y", "USB_SERIAL_JTAG=n")),
        (EARLY_USB, without("free_receiver();")),
        (C2000, without("Device_init();")),
        (C2000, without("SysCtl_setLowSpeedClock")),
        (C2000, without("GPIO_setPinConfig(DEVICE_GPIO_CFG_SCIRXDA")),
        (C2000, without("GPIO_setPinConfig(DEVICE_GPIO_CFG_SCITXDA")),
        (C2000, without("SCI_setConfig")),
        (C2000, without("SCI_enableFIFO")),
        (C2000, swapped("SCI_setConfig", "SCI_enableFIFO")),
        (C2000, without("else if (SCI_getRxStatus")),
        (C2000, without("CPUTimer_startTimer")),
        (C2000, without("CPUTimer_enableInterrupt")),
        (C2000, without("Interrupt_initModule")),
        (C2000, without("Interrupt_register")),
        (C2000, swapped("Interrupt_initVectorTable", "Interrupt_register")),
        (C2000, without("Interrupt_enable")),
        (C2000, without("EINT")),
    ],
    ids=str,
)
def test_a_port_with_a_step_of_its_set_up_spoilt_gives_no_answer(port, edit):
    hello = PRELUDE + Hello().encode()
    assert [each.name for each in Decoder().messages(replies_to(hello, port))] == [MODEL]
    assert not list(Decoder().messages(exchange(firmware(port, edit), hello).stdout))


@pytest.mark.parametrize(
    ("port", "edit"),
    [
        (UART, without("uart_set_rx_full_threshold")),
        (UART, without("CONFIG_UART_ISR_IN_IRAM")),
        (USB, ("RECEIVE_RING 32768", "RECEIVE_RING 256")),
        (C2000, (r"\* 10u \* 8u", "* 10u * 20u")),
    ],
    ids=str,
)
def test_a_port_that_empties_its_buffers_too_late_loses_windows(port, edit):
    found = judgements(replies_to(samples(), port, edit, verdict_ms=50))
    assert found.items() < native_judgements().items()


@pytest.mark.parametrize(
    ("port", "setting"), [(UART, "CONSOLE_NONE"), (USB, "CONSOLE_SECONDARY_NONE")], ids=str
)
def test_no_console_writes_among_the_frames(port, setting):
    assert (1, 0) in verdicts_in(replies_to(samples(), port, verdict_ms=6000))
    noisy = replies_to(samples(), port, without(f"CONFIG_ESP_{setting}"), verdict_ms=6000)
    assert (1, 0) not in verdicts_in(noisy)


def test_replies_that_end_on_a_full_usb_packet_reach_the_host():
    stream = PRELUDE + 2 * (Start(1, 200, (1.0,) * 4).encode() + Sync(7).encode())
    for port in (USB, EARLY_USB):
        replies = list(Decoder().messages(replies_to(stream, port).partition(b"\n")[2]))
        assert [type(each) for each in replies] == [Ready, Ack] * 2
        assert sum(len(each.encode()) for each in replies) == 64
    assert replies_to(stream, EARLY_USB, without("release_replies();")).endswith(b"boot\r\n")


def test_a_usb_port_that_nobody_reads_drops_whole_frames_and_never_waits():
    hellos, decoder = PRELUDE + 100 * Hello().encode(), Decoder()
    replies = replies_to(hellos, USB, host_reads=0).partition(b"\n")[2]
    assert 10 < len(list(decoder.messages(replies))) < 100
    assert set(replies.split(b"\0")) == {b"", replies.split(b"\0")[1]}
    waiting = firmware(USB, (r"count, 0\)", "count, portMAX_DELAY)"))
    assert b"waits for ever" in exchange(waiting, hellos, host_reads=0).stderr


def test_a_break_during_a_c2000s_verdict_costs_only_the_windows_around_it():
    found = judgements(replies_to(samples(), C2000, verdict_ms=150, break_after_ms=10))
    assert found.items() < native_judgements().items()
    assert len(found) >= len(native_judgements()) - 3


def test_a_break_does_not_spoil_the_verdict_that_a_c2000_is_sending():
    scene = {"verdict_ms": 10, "break_after_ms": 10}
    assert (1, 0) in verdicts_in(replies_to(samples(), C2000, **scene))
    hasty = replies_to(samples(), C2000, without("sending = POLLS_TO_SEND"), **scene)
    assert (1, 0) not in verdicts_in(hasty)


def test_settings_left_from_another_chip_stop_the_build():
    with pytest.raises(AssertionError, match=r"idf\.py set-target esp32s3"):
        firmware(USB, ('TARGET="esp32s3"', 'TARGET="esp32"'))


def test_the_c2000_makefile_names_every_source_and_takes_paths_with_spaces(tmp_path):
    need("make")
    files = project(translate(load_model("stator"), "stator"), TARGETS["c2000"])
    write_files(files, tmp_path)
    make = ["make", "-n", "-C", tmp_path]
    assert "Set CGT" in subprocess.run(make, capture_output=True, text=True).stderr
    command = subprocess.check_output([*make, "CGT=/a b", "C2000WARE=/c d"], text=True)
    assert '"/a b/bin/cl2000"' in command and '"/c d/driverlib/f2837xd/' in command
    assert set(re.findall(r"src/\w+\.c", command)) == {name for name in files if name[-2:] == ".c"}
