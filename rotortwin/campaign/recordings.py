"""Reads a campaign's labelled recordings."""

import glob
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rotortwin.campaign.plan import Recorded
from rotortwin.errors import InputError
from rotortwin.models.recordings import load_recordings
from rotortwin.recordings.machine import RecordedMachine
from rotortwin.scenarios.validation import check_passable
from rotortwin.scoring.expect import Expect


def read_recordings(patterns: Sequence[str], folder: Path, expect: Expect) -> Recorded:
    """`patterns` name scenario files of recordings, or signal files with a `label` column."""
    names: dict[str, None] = {}
    for pattern in patterns:
        is_a_name = (folder / pattern).is_file()
        found = [pattern] if is_a_name else glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        if not found:
            raise InputError(f"no file matches {folder / pattern}.")
        names |= dict.fromkeys(sorted(Path(name).as_posix() for name in found))
    scenarios = {}
    for name, scenario in zip(names, load_recordings([folder / n for n in names]), strict=True):
        if not isinstance(scenario.machine, RecordedMachine):
            raise InputError(f"{name} simulates a machine, and has no recording.")
        if not scenario.digest:
            with (folder / name).open("rb") as file:
                scenario = replace(scenario, digest=hashlib.file_digest(file, "sha256").hexdigest())
        check_passable(scenario := replace(scenario, expect=expect))
        scenarios[name.replace(" | ", " ")] = scenario
    return Recorded(scenarios)
