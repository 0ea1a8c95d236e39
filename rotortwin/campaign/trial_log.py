"""`trials.jsonl`: a line for the campaign, then one for each finished run."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from rotortwin import __version__
from rotortwin.campaign.plan import Trial
from rotortwin.campaign.trials import TrialResult
from rotortwin.errors import BenchError, InputError
from rotortwin.files.user_files import FORMAT, check_format
from rotortwin.report.sheet import now
from rotortwin.scenarios.site import LAB

TRIALS = "trials.jsonl"


@dataclass(frozen=True)
class Begun:
    date: str = field(default_factory=now)
    rotortwin: str = __version__

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.date)


@dataclass(frozen=True)
class Terms:
    """What must be the same for two runs to belong to one campaign."""

    digest: str
    seed: int
    clock: str
    board: str
    """The kind of board, with a hash of what is known of it before it runs."""
    site: str = LAB.name
    """Release 0.1.0 had no other."""
    begun: Begun | None = field(default=None, compare=False)
    """It is only a record. Older folders have none."""


def read_trials(folder: Path) -> tuple[Terms, dict[str, TrialResult], int]:
    """Return the terms, the results, and the bytes of the whole lines that they came from."""
    path, results, adapter = folder / TRIALS, {}, TypeAdapter(TrialResult)
    number, size = 1, 0
    try:
        with path.open("rb") as file:
            head = json.loads(line := file.readline())
            check_format(head.pop("format"), path)
            terms, size = TypeAdapter(Terms).validate_python(head), len(line)
            for line in file:
                number += 1
                if line.endswith(b"\n"):  # or else a kill cut it off
                    result = adapter.validate_json(line)
                    results[result.key], size = result, size + len(line)
    except OSError as error:
        raise InputError(f"{folder} holds no campaign: {TRIALS}: {error.strerror}.") from None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}:{number}: this line is damaged.") from None
    return terms, results, size


class TrialLog:
    """Goes on from what the folder holds, if that was made on the same terms."""

    def __init__(
        self, folder: Path, terms: Terms, check_build: Callable[[], None] = lambda: None
    ) -> None:
        self._check_build = check_build
        self.results: dict[str, TrialResult] = {}
        self._path = folder / TRIALS
        before, size = terms, 0
        if self._path.exists():
            before, self.results, size = read_trials(folder)
        self.begun = before.begun if self.results else Begun()
        if not self.results:  # a first try that made no run binds the folder to nothing
            self._write({"format": FORMAT, **asdict(replace(terms, begun=self.begun))}, "w")
            return
        if before.site != terms.site:
            raise InputError(
                f"{folder} holds a campaign at another site. To go on with it, write "
                f"'site: {before.site}' in the campaign's file. Or choose another folder."
            )
        words = {"digest": "machine, commissioning or expect"}
        for key, value in asdict(terms).items():
            if key != "begun" and value != getattr(before, key):
                raise InputError(
                    f"{folder} holds a campaign with another {words.get(key, key)}. "
                    "Choose another folder."
                )
        with self._path.open("r+b") as file:
            file.truncate(size)

    def add(self, trial: Trial, result: TrialResult) -> None:
        self._check_build()
        first = next(iter(self.results.values()), result)
        if result.firmware != first.firmware:
            raise BenchError(
                f"a board runs '{result.firmware}', but this campaign tests '{first.firmware}'."
            )
        self._write({**asdict(result), "scenario": trial.written}, "a")
        self.results[result.key] = result

    def _write(self, record: dict[str, object], mode: str) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open(mode, encoding="utf-8", newline="\n") as file:
                file.write(json.dumps(record) + "\n")
        except OSError as error:
            raise BenchError(f"cannot write {self._path}: {error.strerror}.") from None
