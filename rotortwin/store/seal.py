"""Keeps a run's truth and seed off the disk while a user's program is being tested."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rotortwin.hil.observe import About, RunInfo
from rotortwin.scoring.expect import Expect
from rotortwin.store.journal_file import Record

_TELLING = ("truth", "motion", "setting", "event")
WITHHELD: Record = {"seed": None, "link_faults": []}
"""In place of what gives the draws away, in the journal and in `result.json`."""


def shown_meanwhile(info: RunInfo) -> RunInfo:
    """A description may tell the faults. An OPC UA client is not even told the scenario's name."""
    if not info.board.is_client:
        return replace(info, about=About())
    return RunInfo("sealed", info.machine, 0.0, 0.0, 0, info.clock, Expect(), info.board)


class Seal:
    def __init__(self) -> None:
        self._last: dict[str, Record] = {}
        self._hides_the_scenario = False

    def split(self, records: Iterable[Record]) -> tuple[list[Record], list[Record]]:
        """Return what may be written now, and what must wait."""
        now: list[Record] = []
        later: list[Record] = []
        for record in records:
            kind = record["record"]
            if kind in ("standing", "run", "end"):
                self._last[kind] = record
            if kind == "run":
                self._hides_the_scenario = record["board"]["kind"] == "opcua"
            if kind in _TELLING:
                later.append(record)
            elif kind in ("standing", "run") and self._hides_the_scenario:
                continue
            elif kind == "run":
                now.append(record | WITHHELD | {"about": {}})
            elif kind == "standing":
                now.append(record | {"notes": [], "violations": [], "hottest": None})
            elif kind != "end":
                now.append(record)
        return now, later

    def closing(self) -> Iterator[Record]:
        """Yield what follows the records that waited. The seed tells that they are all there."""
        yield from (self._last[kind] for kind in ("standing", "run", "end") if kind in self._last)
