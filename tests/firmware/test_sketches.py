"""The Arduino examples, against a stand-in for Arduino."""

import struct

import pytest

from rotortwin.firmware.build import build
from rotortwin.firmware.export import link_library
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Capture, Decoder, Hello, Record
from rotortwin.hil.run import RunOptions, run
from rotortwin.scenarios.scenario_file import load_scenario
from tests.boards.processes import behind_a_port
from tests.firmware.platforms import HERE, STRICT, need, read, talk
from tests.firmware.vendors import exchange
from tests.hil.runs import write

ALARM = """
machine: induction-1.1kw
duration: 6 s
timeline:
  - {at: 1..3 s, inject: overload, severity: 200 %, for: 1.5 s}
expect: {identify: fault, settle: 0.3 s}
"""


def sketch(name, old="", new=""):
    """All of it is compiled as C++, the library too."""
    need("g++")
    library = link_library()
    files = {path.rpartition("/")[2]: text for path, text in library.items()}
    files["sketch.c"] = "#include <Arduino.h>\n" + files[f"{name}.ino"].replace(old, new)
    # As system headers, the stand-ins are spared the warnings.
    files["vendor/Arduino.h"] = read("stand_ins/arduino/Arduino.h")
    files["vendor/wire.h"] = read("stand_ins/common/wire.h")
    flags = ["-std=c++11", *STRICT, "-isystem", "vendor"]
    return [str(build(files, ["g++", *flags], ".exe"))]


def test_the_twenty_lines_put_a_users_detector_on_the_bench(tmp_path):
    with behind_a_port(sketch("detector")) as url:
        scenario = load_scenario(write(tmp_path, ALARM))
        result = run(scenario, Board("sketch", "port", url), RunOptions("lockstep", seed=1))
    assert (result.outcome, result.score.windows.no_answer) == ("pass", 0)
    assert [episode.detected for episode in result.score.episodes] == [True]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Serial.begin(921600);", ""),
        ("if (Serial.available()) ", ""),
        ("void loop() {", "void loop() { delay(10);"),
    ],
)
def test_a_sketch_that_misuses_its_serial_port_misses_hellos(old, new):
    def answers(command):
        return len(list(Decoder().messages(exchange(*command, 50 * Hello().encode()).stdout)))

    assert answers(sketch("detector", old, new)) < answers(sketch("detector")) == 50


def test_the_recording_example_leaves_a_gap_where_it_was_late():
    source, *captures = Decoder().messages(talk(sketch("recorder"), Record().encode() + bytes(150)))
    assert (source.channels[0][0], source.rate, source.signed) == ("ia", 500, False)
    assert all(isinstance(each, Capture) for each in captures)
    milliseconds = {each.first: struct.unpack("<H", each.words)[0] for each in captures}
    assert milliseconds == {n: 2 * n for n in [*range(2, 11), *range(14, max(milliseconds) + 1)]}


@pytest.mark.parametrize("name", ["detector", "recorder"])
def test_the_manual_shows_the_examples_as_they_are(name):
    page = read(HERE.parents[1] / "docs/reference/firmware/link-library.md")
    assert link_library()[f"examples/{name}/{name}.ino"] in page
