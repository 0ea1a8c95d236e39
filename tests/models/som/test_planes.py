"""`rotortwin planes`, and the maps of single conditions."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from rotortwin.cli.app import app
from rotortwin.errors import InputError
from rotortwin.models.catalogue import load_model, make_detector
from rotortwin.models.files import write_model
from rotortwin.models.som.conditions import builtin_machine_of, condition_maps, map_distance
from rotortwin.models.som.plots import correlations, planes_by_label
from tests.browser import chromium

MARKUP = "$$<img src=x onerror=alert(1)>$$"


def planes(*arguments):
    app(["planes", *map(str, arguments)], standalone_mode=False)


def maps_of(name):
    model = load_model(name)
    return condition_maps(model, builtin_machine_of(model))


def test_the_distance_of_two_maps_is_their_shift_wherever_their_nodes_lie():
    random = np.random.default_rng(0)
    nodes = random.normal(size=(100, 2))
    assert map_distance(nodes, random.permutation(nodes) + np.array([3, 4])) == approx(5)


def test_a_labels_planes_have_the_weights_of_the_nodes_that_it_won():
    model = load_model("som-dc")
    by_label = planes_by_label(make_detector(model).map, model.spec.labels)
    assert list(by_label) == list(model.spec.labels[:-1])
    assert np.nanmedian(by_label["overload"][:, 0]) > 1.2 > np.nanmedian(by_label["healthy"][:, 0])
    assert np.nanmedian(by_label["undervoltage"][:, 1]) < 0.9


def test_maps_of_the_induction_motor_hold_its_three_phases_and_its_load():
    maps = maps_of("som")
    ia, ib, _, _, torque = range(5)
    # Currents a third of a cycle apart, or the same current in two lines once the third is open.
    assert correlations(maps["rated load"])[ia, ib] == approx(np.cos(2 * np.pi / 3), abs=0.1)
    assert correlations(maps["open_phase/a"])[ib, ib + 1] == approx(-1, abs=0.01)
    torques = [np.median(maps[name][:, torque]) for name in ("no load", "rated load", "overload")]
    assert torques == approx([0, 1, 1.675], abs=0.06)
    apart = {name: map_distance(maps["rated load"], nodes) for name, nodes in maps.items()}
    assert sorted(apart, key=apart.get)[-1] == "voltage_sag/a"
    assert apart["overload"] > 3 * apart["another individual"]


def test_maps_of_the_dc_motor_pair_current_with_torque_and_voltage_with_speed():
    maps = maps_of("som-dc")
    for name in ("voltage steps", "all steps"):
        found = correlations(maps[name])
        assert found[0, 3] > 0.99 and found[1, 2] > 0.85


def test_the_page_of_a_model_of_no_known_machine_draws_and_its_text_stays_text(tmp_path, capsys):
    model = load_model("som-dc")
    labels = ("healthy", MARKUP, *model.spec.labels[2:])
    spec = model.spec.model_copy(update={"training": {}, "labels": labels})
    write_model(replace(model, spec=spec), mine := tmp_path / "mine.safetensors")
    planes(mine, "-o", page := tmp_path / "planes.html")
    assert "With --machine" in capsys.readouterr().out
    assert "A map for each condition" not in page.read_text("utf-8")
    planes(mine, "-o", page, "--force", "--machine", "dc-motor")
    assert "A map for each condition" in page.read_text("utf-8")
    with chromium() as browser:
        browser.open(page.as_uri())
        browser.wait_for("window.Bokeh?.documents[0]?.is_idle")
        assert not browser.errors
        assert not [url for url in browser.requests if not url.startswith(("data:", page.as_uri()))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stator"], "Only a self-organising map"),
        (["som-dc", "--machine", "induction-1.1kw"], "has no channel 'current'"),
    ],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        planes(*arguments, "-o", tmp_path / "planes.html")


def test_the_page_never_takes_the_place_of_its_model(tmp_path):
    write_model(load_model("som-dc"), mine := tmp_path / "mine.safetensors")
    with pytest.raises(InputError, match=r"must end in \.html"):
        planes(mine, "-o", mine, "--force")
    assert load_model(str(mine)).spec.method == "som"
