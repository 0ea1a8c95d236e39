"""The winning node on the page, against the detector that a board runs."""

import json
import re
import socket
from dataclasses import replace
from urllib.request import urlopen

import numpy as np
import pytest

from rotortwin.bench import run_board
from rotortwin.boards.attach import plan_board
from rotortwin.firmware.c_model import translate
from rotortwin.hil.blocks import BlockCutter
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.observe import MachineInfo
from rotortwin.hil.run import RunOptions, describe
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.files import write_model
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import Sampling, play
from rotortwin.report.state import RunState
from rotortwin.scenarios.machines import load_machine
from rotortwin.scenarios.player import Player
from rotortwin.scenarios.scenario_file import load_scenario
from rotortwin.service.http import serving_http
from rotortwin.service.launch import services
from rotortwin.service.messages import ServiceOptions
from rotortwin.service.names import TWIN
from rotortwin.service.page.board_map import map_of
from rotortwin.service.page.live_map import TRAIL, LiveMap
from rotortwin.twin.machine import Fault
from tests.browser import chromium
from tests.hil.runs import write

MODEL, MOTOR = load_model("som-dc"), load_machine("dc-motor")
STAGES = [
    Stage(1.1, {"load": 0.2}),
    Stage(0.7, {"load": 1.0}),
    Stage(0.8, fault=Fault("overload", None, 1.7)),
    Stage(0.6, fault=Fault("locked_rotor")),  # it clips the board's ADC
]
SCENARIO = staged(MOTOR, STAGES)
PORT = Board("COM5", "port", "COM5")


def blocks_of(scenario):
    blocks, player = [], Player(scenario, 1)
    player.on_advance = BlockCutter(player, 0.0, blocks.append).add
    while player.step < scenario.steps:
        player.advance(100)
    return blocks


def winners_on_a_board(scenario, model=MODEL):
    spec, detector = model.spec, make_detector(model)
    run = play(scenario, Sampling.of(spec), seed=1)
    starts = np.arange(0, len(run.values) - spec.window + 1, spec.period)
    return [detector.winner(window) for window in run.cut(starts)]


def identity(name, firmware):
    return Identity(name, firmware, (), (), 1000, 200, 100)


def flashed_with(model, name):
    text = translate(model, name).files["model_data.c"]
    return identity(name, re.search(r'"(rotortwin \d[^"]+)"', text)[1])


@pytest.mark.parametrize("rate", [1000, 730])
@pytest.mark.parametrize("looks_every", [1, 31])
def test_the_trail_is_the_detectors_own_however_seldom_the_page_asks(looks_every, rate):
    model = replace(MODEL, spec=MODEL.spec.model_copy(update={"rate": rate}))
    expected, live = winners_on_a_board(SCENARIO, model), LiveMap(model, MachineInfo.of(MOTOR))
    for count, block in enumerate(blocks_of(SCENARIO), 1):
        live.take(block)
        if count % looks_every == 0:
            due = max((count * rate // 10 - 200) // 100 + 1, 0)
            assert live.trail() == expected[:due][-TRAIL:]
    assert len({each.node for each in expected}) > 3
    assert live.view()["far"] and "fault, far from" in live.view()["note"]


def test_no_window_spans_a_gap_in_the_samples():
    live, blocks = LiveMap(MODEL, MachineInfo.of(MOTOR)), blocks_of(SCENARIO)
    for block in blocks[:10] + blocks[11:13]:
        live.take(block)
    assert live.view()["trail"] == []
    live.take(blocks[13])
    assert live.trail() == [winners_on_a_board(SCENARIO)[12]]


def test_a_flashed_board_is_known_by_its_tables_and_not_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = replace(MODEL, arrays={**MODEL.arrays, "reach": 2 * MODEL.arrays["reach"]})
    assert map_of(PORT, flashed_with(mine, "som-dc")) is None
    write_model(mine, tmp_path / "som-dc.safetensors")
    for model in (mine, MODEL):
        found = map_of(PORT, flashed_with(model, "som-dc"))
        assert np.array_equal(found.arrays["reach"], model.arrays["reach"])
    assert map_of(PORT, identity("som-dc", "1.0")) is None


def test_a_virtual_boards_model_is_found_beside_its_board_file(tmp_path):
    write_model(MODEL, tmp_path / "mine.safetensors")
    (tmp_path / "board.yaml").write_text("port: builtin:mine.safetensors\n")
    board = plan_board(str(tmp_path / "board.yaml")).board
    assert map_of(board, identity("mine", "rotortwin 1")).spec == MODEL.spec
    assert map_of(plan_board("builtin:stator").board, identity("stator", "rotortwin 1")) is None


@pytest.mark.parametrize("sealed", [(), (TWIN,)])
def test_a_sealed_machine_shows_no_map(sealed):
    info = describe(SCENARIO, PORT, "realtime", 1)
    listener = socket.create_server(("127.0.0.1", 0))
    with serving_http(listener, sealed=sealed, password="secret") as app:
        app.show(RunState().after(replace(info, identity=flashed_with(MODEL, "som-dc"))))
        with urlopen(f"http://127.0.0.1:{listener.getsockname()[1]}/state.json") as answer:
            assert ("map" in json.load(answer)) == (not sealed)


def test_a_browser_draws_the_node_that_won_a_real_runs_last_window(tmp_path):
    text = (
        "machine: dc-motor\nduration: 4 s\nexpect: {control: false}\n"
        "timeline: [{at: 2.5..2.6 s, inject: overload, severity: 170 %}]\n"
    )
    scenario = load_scenario(write(tmp_path, text))
    with chromium() as browser, services(ServiceOptions(opcua_port=0, http_port=0)) as served:
        options = RunOptions("lockstep", 1, observers=[served.observer()], blocks=served.observer())
        run_board(scenario, plan_board("builtin:som-dc"), None, options)
        browser.open(served.http_url)
        browser.wait_for_text("#message", "The run has ended")
        row, column = divmod(winners_on_a_board(scenario)[-1].node, 10)
        assert browser.text("#winner").startswith(f"row {row}, column {column}: overload, ")
        # Off the middle of each square, which the trail crosses.
        black = browser.evaluate("""[...Array(100).keys()].filter(node => {
            const [x, y] = [node % 10, Math.floor(node / 10)].map(n => 4 + 20 * n + 10);
            const pen = document.querySelector('#map').getContext('2d');
            return [[3, 1], [-3, -1], [1, -3], [-1, 3]].every(([dx, dy]) =>
                pen.getImageData(x + dx, y + dy, 1, 1).data.join() == '24,33,45,255');
        })""")
        assert black == [10 * row + column] and not browser.errors
