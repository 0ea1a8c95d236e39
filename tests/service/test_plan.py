"""What `serve` makes of its arguments, before it opens any port."""

import shutil
import sys
import threading

import pytest

from rotortwin.errors import InputError
from rotortwin.hil.observe import Result
from rotortwin.scenarios.machines import builtin_machines
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.service.loop import ServeLoop
from rotortwin.service.messages import Switch
from rotortwin.service.plan import Arguments, plan_plant

TWO = ("A=dc-motor", "B=dc-motor")


def plan(*machines, **more):
    return plan_plant(Arguments(machines, **more))


def test_each_machine_gets_what_names_it(tmp_path):
    plant = plan(
        "Fan=dc-motor",
        "Pump-2=induction-1.1kw",
        boards=["Pump-2=socket://127.0.0.1:7000"],
        scenarios=["Pump-2=som-tour", "Spindle=amb-healthy"],
        seeds=["Fan=7"],
        loop=True,
        out=tmp_path,
    )
    assert {
        name: (c.machine.kind, c.scenario and c.scenario.name, bool(c.board), c.seed, c.loop, c.out)
        for name, c in plant.items()
    } == {
        "Fan": ("dc", None, False, 7, False, None),
        "Pump-2": ("induction", "som-tour", True, None, True, tmp_path / "Pump-2"),
        "Spindle": ("amb", "amb-healthy", False, None, True, None),
    }


def test_one_machine_with_no_name_is_the_twin_and_keeps_its_folder(tmp_path):
    ((name, config),) = plan(boards=["COM5"], seeds=["7"], out=tmp_path).items()
    assert (name, config.seed, config.out, config.board.board.url) == ("Twin", 7, tmp_path, "COM5")


def test_a_seed_with_no_name_counts_up_and_wraps():
    plant = plan(*TWO, "C=dc-motor", seeds=[str(2**32 - 2), "B=5"])
    assert [config.seed for config in plant.values()] == [2**32 - 2, 5, 0]


@pytest.mark.parametrize(("machines", "start"), [((), ""), (TWO[:1], ""), (TWO, "A=")])
def test_a_boards_command_may_hold_an_equals_sign(machines, start):
    board = f"{start}exec:'{sys.executable}' board.py --gain=2 B=3"
    first, *others = plan(*machines, boards=[board]).values()
    assert first.board.command[1:] == ["board.py", "--gain=2", "B=3"]
    assert not any(other.board for other in others)


def test_a_machines_file_may_hold_an_equals_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(builtin_machines()["dc-motor"], "load=2.yaml")
    assert list(plan("load=2.yaml")) == ["Twin"]
    assert list(plan("Fan=load=2.yaml")) == ["Fan"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Hall.Fan", "a dot"),
        ("..", "a dot"),
        ("a/b", "begin with a letter"),
        ("", "begin with a letter"),
        ("2nd", "begin with a letter"),
        ("Lüfter", "A to Z"),
        ("x" * 41, "up to 40"),
        ("server", "OPC UA has a node"),
        ("Machines", "OPC UA has a node"),
        ("TwinEventType", "those of the types"),
        ("Aux", "Windows"),
        ("COM1", "Windows"),
        ("A", "two machines are called 'A'. Give"),
        ("a", "differ only in their case"),
    ],
)
def test_a_bad_name_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        plan("A=dc-motor", f"{name}=dc-motor")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"machines": ["A=dc-motor", "dc-motor"]}, "each needs NAME=FILE"),
        ({"machines": ["A="]}, "give a file"),
        ({"machines": ["A=dc-motor", "B=dc-motr"]}, "^B: .*Did you mean 'dc-motor'"),
        ({"boards": ["COM5"]}, "Write --board A=COM5"),
        ({"boards": ["C=COM5"]}, "no machine 'C'"),
        ({"boards": ["A=COM5", "A=COM6"]}, "twice for A"),
        ({"boards": ["A="]}, "nothing follows"),
        ({"scenarios": ["som-tour"]}, "Write --scenario A=som-tour"),
        ({"seeds": ["A=seven"]}, "whole number"),
        ({"seeds": ["-1"]}, "whole number"),
        ({"boards": ["A=COM5", r"B=\\.\com5"]}, "A and B both have their board at"),
        ({"boards": ["A=opcua"], "seeds": ["7"]}, "a neighbour's seed would tell A's detector"),
        ({"boards": ["A=opcua"], "seeds": ["A=7", "B=7"]}, "B has the seed of A"),
    ],
)
def test_what_does_not_go_together_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plan_plant(Arguments(**{"machines": TWO} | arguments))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_two_names_of_one_serial_port_are_one_port(tmp_path):
    (tmp_path / "by-id").symlink_to(tmp_path / "ttyUSB0")
    with pytest.raises(InputError, match="A port serves one machine"):
        plan(*TWO, boards=[f"A={tmp_path}/by-id", f"B={tmp_path}/ttyUSB0"])


def test_detectors_may_be_several_and_a_lone_one_may_have_a_plain_seed():
    assert all(c.is_sealed for c in plan(*TWO, boards=["A=opcua", "B=opcua"]).values())
    assert plan("dc-motor", boards=["opcua"], seeds=["7"])["Twin"].seed == 7


def test_a_scenario_that_does_not_suit_the_board_is_refused_or_ends_only_its_own_run():
    with pytest.raises(InputError, match=r"^A: .*link faults are those of a serial line"):
        plan("B=dc-motor", scenarios=["A=som-bad-cable"], boards=["A=opcua"])

    def tell(message):
        if isinstance(message, Result):
            results.append(message)
            stop.set()

    results, stop = [], threading.Event()
    loop = ServeLoop(plan(boards=["opcua"])["Twin"], stop)
    loop.submit(Switch(load_scenario("som-bad-cable")))
    loop.run([tell], tell)
    assert [(r.outcome, "serial line" in r.reasons[0]) for r in results] == [("error", True)]


def test_a_file_is_no_folder_for_the_runs(tmp_path):
    (file := tmp_path / "runs").touch()
    with pytest.raises(InputError, match="runs is a file"):
        plan(*TWO, boards=["A=COM5"], out=file)


def test_the_site_of_a_plant_passes_a_recording_by(tmp_path):
    (tmp_path / "a.csv").write_text("t,ia\n" + "".join(f"{n / 1000},{n % 7}\n" for n in range(999)))
    (file := tmp_path / "a.yaml").write_text(
        "recording: {file: a.csv}\ntruth: [{from: 0 s, to: 0.9 s, label: healthy}]\n"
    )
    assert plan(TWO[0], scenarios=[f"R={file}"], site="lab")["A"].site.name == "lab"
    with pytest.raises(InputError, match="plays a recording"):
        plan(scenarios=[str(file)], site="lab")
