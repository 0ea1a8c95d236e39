"""A scenario's `link`, as `check` reads it."""

import pytest

from rotortwin.cli.summaries import summarise
from rotortwin.errors import InputError
from rotortwin.scenarios.dry_run import truth_of_seed
from rotortwin.scenarios.link_faults import LinkFault, draw_link_faults
from rotortwin.scenarios.scenario_file import load_scenario
from tests.hil.runs import write

SCENARIO = """machine: dc-motor
duration: 12 s
timeline:
  - {at: 0 s, commission: 1 s}
  - {at: 4..5 s, inject: overload, severity: 160..200 %, for: 3 s}
"""


def with_link(folder, *entries):
    return write(folder, SCENARIO + "link:\n" + "".join(f"  - {{{e}}}\n" for e in entries))


def test_entries_are_read_in_their_units_and_with_their_defaults(tmp_path):
    file = with_link(
        tmp_path,
        "at: 3 s, inject: latency, for: 2 s",
        "at: 2 s, inject: Bit_Errors/from_board, rate: 20 ppm, for: 500 ms",
        "at: 4 s, inject: overrun, for: 0.1 s",
    )
    assert draw_link_faults(load_scenario(file).link, 1) == (
        LinkFault("bit_errors", "from_board", 2, 2.5, pytest.approx(20e-6)),
        LinkFault("latency", "from_board", 3, 5, 0.016),
        LinkFault("overrun", "to_board", 4, 4.1, 128),
    )
    assert "    4.000 s  overrun for 0.1 s, buffer 128" in summarise(str(file))


def test_ranges_are_drawn_from_the_seed_and_change_no_draw_of_the_timeline(tmp_path):
    scenario = load_scenario(with_link(tmp_path, "at: 9..11 s, inject: unplug, for: 0.1..0.3 s"))
    drawn = [draw_link_faults(scenario.link, seed)[0] for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert all(9 <= each.start <= 11 and 0.1 <= each.end - each.start <= 0.3 for each in drawn)
    without = load_scenario(write(tmp_path, SCENARIO))
    one, other = (truth_of_seed(each, 1).episodes[0] for each in (scenario, without))
    assert (one.onset, one.severity) == (other.onset, other.severity)


@pytest.mark.parametrize(
    "entry, cause",
    [
        ("at: 2 s, for: 1 s", "'inject' is missing"),
        ("at: 2 s, inject: unplugg, for: 1 s", "Did you mean 'unplug'"),
        ("at: 2 s, inject: unplug", "needs 'for'"),
        ("at: 2, inject: unplug, for: 1 s", "unit"),
        ("at: 2 s, inject: unplug, for: 1 s, rate: 1 %", "takes no 'rate'"),
        ("at: 2 s, inject: bit_errors, for: 1 s", "needs 'rate'"),
        ("at: 2 s, inject: bit_errors, for: 1 s, rate: 70 %", "50"),
        ("at: 2 s, inject: reset/from_board, for: 1 s", "goes to_board"),
        ("at: 10..11.5 s, inject: unplug, for: 1 s", "past the end"),
        ("at: 0.5..2 s, inject: hang, for: 1 s", "commissioning"),
        ("at: 0.5 s, inject: bit_errors, rate: 1 %, for: 1 s", "commissioning"),
        ("at: 10..11 s, inject: unplug, for: 1 s", "never recovers"),
        ("at: 2 s, inject: latency, delay: 1 s, for: 1 s", "leaves the board no time"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(tmp_path, entry, cause):
    with pytest.raises(InputError, match=r"scenario.yaml:7") as refusal:
        list(summarise(str(with_link(tmp_path, entry))))
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "entries, cause",
    [
        (["at: 2..9 s, inject: unplug, for: 2 s"], "all that is judged of overload"),
        (["at: 4 s, inject: unplug, for: 2 s"], "all that is judged of overload"),
        (["at: 4 s, inject: hang, for: 2 s", "at: 6 s, inject: reset, for: 2 s"], "of overload"),
        (["at: 9 s, inject: reset, for: 1 s", "at: 9.5 s, inject: reset, for: 1 s"], "still on"),
    ],
)
def test_link_faults_that_leave_no_way_to_pass_are_refused(tmp_path, entries, cause):
    with pytest.raises(InputError, match=cause):
        list(summarise(str(with_link(tmp_path, *entries))))


def test_a_link_fault_may_hide_when_a_fault_began_so_there_is_a_control_run(tmp_path):
    file = with_link(tmp_path, "at: 3.9 s, inject: unplug, for: 1.1 s")
    assert "A control run" in " ".join(summarise(str(file)))


def test_a_link_fault_in_the_timeline_is_pointed_to_its_place(tmp_path):
    with pytest.raises(InputError, match="'link' list"):
        load_scenario(write(tmp_path, SCENARIO + "  - {at: 2 s, inject: unplug, for: 1 s}"))
