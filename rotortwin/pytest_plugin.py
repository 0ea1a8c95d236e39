"""The pytest plugin. It imports the rest of rotortwin only when a test uses it."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rotortwin.api import DetectorServer, Result, Scenario

_OPTIONS = {
    "board": "a port, a pyserial URL, a board file or a virtual board",
    "clock": "realtime (the default) or lockstep",
    "baud": "the baud rate",
    "seed": "the seed of every run",
    "out": "keep a run folder for each run, under this folder",
}
_SERVER = pytest.StashKey["DetectorServer"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rotortwin")
    for name, meaning in _OPTIONS.items():
        group.addoption(f"--rotortwin-{name}", help=meaning)
        parser.addini(f"rotortwin_{name}", meaning)
    parser.addini(
        "rotortwin_scenarios",
        "the scenario files that are collected as tests",
        type="args",
        default=["*.scenario.yaml", "*.scenario.yml"],
    )


class Bench:
    """What the `rotortwin` fixture gives. Keyword options are those of `rotortwin.api.run`."""

    def __init__(self, item: pytest.Item) -> None:
        self._item = item

    def run(self, scenario: "Scenario | str | Path", **options: Any) -> "Result":
        """Return the result, whatever the board did. A bench error raises BenchError."""
        from rotortwin.api import run

        __tracebackhide__ = True
        return self._noted(run(scenario, **self._options(options)))

    async def run_async(self, scenario: "Scenario | str | Path", **options: Any) -> "Result":
        from rotortwin.api import run_async

        __tracebackhide__ = True
        return self._noted(await run_async(scenario, **self._options(options)))

    def passes(self, scenario: "Scenario | str | Path", **options: Any) -> "Result":
        """Run, and fail the test with the closing table unless the board passes."""
        return _require_a_pass(self.run(scenario, **options))

    async def passes_async(self, scenario: "Scenario | str | Path", **options: Any) -> "Result":
        return _require_a_pass(await self.run_async(scenario, **options))

    def _options(self, given: dict[str, Any]) -> dict[str, Any]:
        from rotortwin.errors import InputError
        from rotortwin.store.run_folder import new_folder_name

        config = self._item.config
        options: dict[str, Any] = {}
        for name in _OPTIONS:
            if text := config.getoption(f"rotortwin_{name}") or config.getini(f"rotortwin_{name}"):
                if name in ("baud", "seed") and not text.isdecimal():
                    raise InputError(f"--rotortwin-{name} takes a whole number, not {text!r}.")
                options[name] = int(text) if name in ("baud", "seed") else text
        if "out" in options:
            name = re.sub(r"[^\w.-]+", "-", self._item.name)[:80]
            options["out"] = new_folder_name(name, Path(options["out"]))
        if "board" not in options | given:
            # Not a skip: a release gate that tested nothing must not be green.
            raise InputError("no board is named. Give --rotortwin-board, or set rotortwin_board.")
        return options | {"server": _server_of(config)} | given

    def _noted(self, result: "Result") -> "Result":
        from rotortwin.errors import BenchError
        from rotortwin.report.junit import as_text, properties

        __tracebackhide__ = True
        self._item.user_properties.extend(properties(result).items())
        if result.outcome == "error":
            raise BenchError(as_text(result))
        return result


def _server_of(config: pytest.Config) -> "DetectorServer":
    """One for all the tests, so that an OPC UA client connects once. No other board starts it."""
    from rotortwin.api import opcua_server

    if _SERVER not in config.stash:
        config.stash[_SERVER] = server = opcua_server()
        config.add_cleanup(server.close)
    return config.stash[_SERVER]


def _require_a_pass(result: "Result") -> "Result":
    from rotortwin.report.junit import as_text

    if result.outcome != "pass":
        pytest.fail(as_text(result), pytrace=False)
    return result


@pytest.fixture
def rotortwin(request: pytest.FixtureRequest) -> Bench:
    """Runs scenarios against the board that --rotortwin-board names."""
    return Bench(request.node)


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: "Scenario | Path", **options: Any) -> None:
        super().__init__(**options)
        self._scenario = scenario

    def setup(self) -> None:
        """Run here, so that pytest counts a bench error as an error and not as a failure."""
        from rotortwin.errors import BenchError, InputError

        try:
            self._result = Bench(self).run(self._scenario)
        except (BenchError, InputError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def runtest(self) -> None:
        _require_a_pass(self._result)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[ScenarioItem]:
        name = self.path.name.partition(".")[0]
        yield ScenarioItem.from_parent(self, name=name, scenario=self.path)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ScenarioFile | None:
    if file_path.suffix in (".yaml", ".yml") and any(
        map(file_path.match, parent.config.getini("rotortwin_scenarios"))
    ):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> ScenarioItem | None:
    scenarios = sys.modules.get("rotortwin.scenarios.scenario")
    # A mark takes what is no function for one more of its arguments, and the test would be lost.
    marks = []
    while isinstance(obj, pytest.MarkDecorator) and obj.args:
        marks.append(getattr(pytest.mark, obj.name).with_args(*obj.args[:-1], **obj.kwargs))
        obj = obj.args[-1]
    if not (scenarios and isinstance(obj, scenarios.Scenario) and collector.funcnamefilter(name)):
        return None
    item = ScenarioItem.from_parent(collector, name=name, scenario=replace(obj, name=name))
    for mark in marks:
        item.add_marker(mark)
    return item
