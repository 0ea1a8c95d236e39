"""The example pump under `serve`, watched by an OPC UA client, a scraper and a browser."""

import asyncio
from urllib.request import urlopen

from pytest import approx

from tests.api.test_own_machine import EXAMPLE
from tests.browser import chromium
from tests.opcua.parts import call, client, node
from tests.service.serving import serve, until_value


def titles_on(url):
    with chromium() as browser:
        browser.open(url)
        browser.wait_for("document.querySelector('#plots canvas')")
        assert not browser.errors
        return browser.texts("#plots h2 > span")


async def test_it_has_its_tree_its_page_and_its_metrics_and_an_operator_can_break_it(tmp_path):
    terms = ("--machine", EXAMPLE / "pump.yaml", "--board", f"python:{EXAMPLE}/board.py::judge")
    async with serve(tmp_path, *terms) as twin, client(twin.opcua_url, "operator") as operator:
        await until_value(operator, "Twin.Board.Verdict", "healthy")
        assert await node(operator, "Twin.Machine.Pressure").read_value() == approx(4e5, rel=0.02)
        await call(operator, "InjectFault", "impeller_wear", 0.3, 0.0, 0.0)
        await until_value(operator, "Twin.Board.Verdict", "impeller_wear")
        await until_value(operator, "Twin.Machine.DeviceHealth", 4)  # maintenance required
        titles = await asyncio.to_thread(titles_on, twin.http_url)
        assert titles[:3] == ["pressure", "flow", "Spectrum of pressure"]
        with urlopen(f"{twin.http_url}/metrics") as metrics:
            assert b'rotortwin_truth{label="impeller_wear"} 1' in metrics.read()
