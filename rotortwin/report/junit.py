"""JUnit XML: a test case per run. A board's failure is a `failure`, and the bench's an `error`."""

import platform
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

from rich.console import Console

from rotortwin import __version__
from rotortwin.hil.observe import Result
from rotortwin.report.terminal.closing_table import closing_table, outcome_line
from rotortwin.system.outputs import written_aside
from rotortwin.system.text import printable

_TAGS = {"fail": "failure", "error": "error"}


def properties(result: Result) -> dict[str, str]:
    """Return what it takes to repeat a run, and to know what it tested."""
    info, identity = result.info, result.info.identity
    values = {
        "site": "none" if info.machine.kind == "recording" else info.site.title(),
        "seed": info.seed,
        "scenario_sha256": info.scenario_digest,
        "clock": info.clock,
        "board": info.board.name,
        "board_kind": info.board.kind,
        "firmware_name": identity.name if identity else "",
        "firmware_version": identity.firmware if identity else "",
        "rotortwin": __version__,
        "python": platform.python_version(),
        "numpy": version("numpy"),
        "numba": version("numba"),
    }
    return {name: printable(str(value)) for name, value in values.items()}


def as_text(result: Result) -> str:
    """Return the outcome and the closing table, with no colour."""
    console = Console(file=StringIO(), width=100, record=True)
    console.print(outcome_line(result), soft_wrap=True)
    console.print(closing_table(result))
    return "\n".join(line.rstrip() for line in console.export_text().splitlines())


def write_junit(results: Sequence[Result], path: Path) -> None:
    root = ElementTree.Element("testsuites", _counts(results), name="rotortwin")
    seen: Counter[str] = Counter()
    # A suite for each, since that is where the common schema has its properties.
    runs = Counter(result.info.scenario for result in results)
    for result in results:
        name = printable(result.info.scenario)
        if runs[result.info.scenario] > 1:  # CI keeps a history by name, so no seed goes in it
            seen[name] += 1
            name = f"{name} [{seen[name]}]"
        suite = ElementTree.SubElement(root, "testsuite", _counts([result]), name=name)
        listed = ElementTree.SubElement(suite, "properties")
        for key, value in properties(result).items():
            ElementTree.SubElement(listed, "property", name=key, value=value)
        time = suite.attrib["time"]
        case = ElementTree.SubElement(
            suite, "testcase", classname="rotortwin", name=name, time=time
        )
        if tag := _TAGS.get(result.outcome):
            message = printable(" ".join(result.reasons))
            ElementTree.SubElement(case, tag, message=message, type=tag).text = as_text(result)
        else:
            ElementTree.SubElement(case, "system-out").text = as_text(result)
    ElementTree.indent(root)
    with written_aside(path) as draft:
        path.parent.mkdir(parents=True, exist_ok=True)
        ElementTree.ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)


def _counts(results: Sequence[Result]) -> dict[str, str]:
    outcomes = [result.outcome for result in results]
    return {
        "tests": str(len(outcomes)),
        "failures": str(outcomes.count("fail")),
        "errors": str(outcomes.count("error")),
        "time": f"{sum(result.timing.steps for result in results) / 1000:.3f}",
    }
