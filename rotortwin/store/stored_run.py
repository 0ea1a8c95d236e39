"""A run folder, read back: its truth, verdicts and samples, and its result scored afresh."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from rotortwin.errors import BenchError, InputError
from rotortwin.files.user_files import check_format
from rotortwin.hil.conclusion import conclude, never_begun, new_scorer
from rotortwin.hil.link.board import Board
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.link.plain_section import Plain
from rotortwin.hil.observe import About, Event, MachineInfo, Result, RunInfo
from rotortwin.scenarios.link_faults import LinkFault
from rotortwin.scenarios.site import LAB, Site
from rotortwin.scoring.control import Control, alarms_of
from rotortwin.scoring.expect import Expect
from rotortwin.scoring.impairment import ImpairedSamples
from rotortwin.scoring.progress import HottestWinding, LinkCounts, RunProgress
from rotortwin.scoring.reasons import UNFINISHED, Blame, Code, Reason
from rotortwin.scoring.score import FalseAlarms
from rotortwin.scoring.scorer import OnWindow, Scorer
from rotortwin.scoring.timing import Timing
from rotortwin.scoring.trips import Trip
from rotortwin.scoring.truth import Episode, Motion, Power, Setting, TripTimes, Truth
from rotortwin.scoring.windows import Verdict
from rotortwin.store import format1
from rotortwin.store.journal_file import FORMAT, Record
from rotortwin.store.run_folder import CONTROL, JOURNAL, RESULT, SAMPLES
from rotortwin.twin.adc_format import AdcFormat
from rotortwin.twin.conventions import by_convention
from rotortwin.twin.machine import Channel, Floats

_adapter = cache(TypeAdapter)


def _typed(kind: Any, value: object) -> Any:
    return _adapter(kind).validate_python(value)


def _reason(stored: Record | str, migrate: Callable[[str], Reason] = format1.error_of) -> Reason:
    return (
        migrate(stored) if isinstance(stored, str) else Reason(Code(stored["code"]), stored["text"])
    )


def _progress(stored: Record) -> RunProgress:
    violations = tuple(_reason(each, format1.violation_of) for each in stored.pop("violations"))
    errors = {key: stored.pop(key, None) for key in ("error", "second_reader")}
    parts = {"timing": Timing, "link": LinkCounts, "notes": tuple[str, ...], "samples_sent": int}
    stored |= {key: _typed(kind, stored[key]) for key, kind in parts.items()}
    stored |= {key: error and _reason(error) for key, error in errors.items()}
    stored["hottest"] = _typed(HottestWinding | None, stored.get("hottest"))
    return RunProgress(**stored, violations=violations)


def _episode(stored: Record) -> Episode:
    return Episode(**stored | {"trip": _typed(TripTimes | None, stored.get("trip"))})


_HELP_A_TIMER = ("within", "settle", "false_alarms")


class StoredRun:
    """Reads what a killed run left, too, as far as it is whole. Times here are machine times."""

    info: RunInfo

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.truth = Truth()
        self.format: AdcFormat | None = None
        """None if the board never got as far as samples."""
        self.progress: RunProgress | None = None
        self.version = ""
        """Of the rotortwin that made the run."""
        self._settings: list[Setting] = []
        self._end: list[Reason] | None = None
        """The reasons that the journal ends with."""
        self._whole_lines = 0
        self._has_control = False
        self._format = FORMAT
        try:
            self._read()
        except OSError as error:
            if not (isinstance(error, FileNotFoundError) and self._unkept() == UNFINISHED):
                cause = f"{JOURNAL}: {error.strerror}"
                raise InputError(f"{folder} is no run folder: {cause}.") from None
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise self._damaged(error) from None
        if not hasattr(self, "info"):
            raise BenchError(f"{folder} holds nothing to score: the run was ended at once.")
        if self.info.seed is None:
            raise BenchError(
                f"{folder} holds nothing to score: the run is still going, or its truth could not "
                "be written."
            )

    @cached_property
    def run_id(self) -> str:
        """Tells this run from any other that a folder of the same name may come to hold."""
        with (self.folder / JOURNAL).open("rb") as journal:
            return hashlib.file_digest(journal, "sha256").hexdigest()[:8]

    @property
    def samples_sent(self) -> int:
        return self.progress.samples_sent if self.progress else 0

    @property
    def channels(self) -> list[Channel]:
        """Those that the board asked for, in the order of the samples' columns."""
        assert self.info.identity
        offered = {channel.name.lower(): channel for channel in self.info.machine.all_channels}
        return [offered[name.lower()] for name, _ in self.info.identity.channels]

    @property
    def duration(self) -> float:
        """Of the samples that were sent."""
        return self.samples_sent / self.format.rate if self.format else 0.0

    @property
    def played_settings(self) -> list[Setting]:
        """The first values, and each change until the samples end. An older folder has none."""
        return [each for each in self._settings if each.start <= self.duration]

    def sample_at(self, time: float) -> int:
        assert self.format
        return round(min(max(time * self.format.rate, 0), self.samples_sent))

    def samples(self, first: int, end: int) -> Floats:
        """Return what the board was sent, in SI units: a row per sample, a column per channel."""
        assert self.format
        return self.format.to_values(self.counts(first, end))

    def counts(self, first: int, end: int) -> Any:
        assert self.format
        columns, rows = len(self.format.full_scales), min(end, self.samples_sent) - first
        path, word = self.folder / SAMPLES, "<i2" if self.format.signed else "<u2"
        if not path.is_file() or path.stat().st_size < 2 * columns * (first + rows):
            raise InputError(f"{path} is missing, or shorter than the journal says.")
        return np.fromfile(path, word, rows * columns, offset=2 * columns * first).reshape(
            -1, columns
        )

    def events(self) -> Iterator[Event]:
        """Yield what observers were told. These times are as the scenario counts them."""
        for _, kind, fields in self._records():
            if kind == "event":
                yield Event(**fields)

    def rescore(self, changes: Mapping[str, object]) -> Result:
        """Return the result with its control run, under today's rules and a changed `expect`."""
        expect, control = self.info.expect.replaced(changes), None
        own = self.info.expect
        if expect.control and expect.control != own.control and not self._has_control:
            raise InputError(f"{self.folder} has no control run, and none can be added now.")
        if self._has_control and expect.control:
            control = _control_in(self.folder / CONTROL, expect)
        result = self.score(expect, control=control)
        notes = [] if control or not self._has_control else ["Its control run was left out."]
        then, now = own.shown(digits=15), expect.shown(digits=15)
        if changed := [f"{k} {now[k]} in place of {then[k]}" for k in now if now[k] != then[k]]:
            notes.append(f"The run was scored again, with {', and '.join(changed)}.")
        is_laxer = any(getattr(expect, key) > getattr(own, key) for key in _HELP_A_TIMER)
        if is_laxer and not control and result.score.episodes:
            notes.append("With a laxer 'expect' and no control run, a timer could pass.")
        with suppress(OSError, LookupError, TypeError, ValueError):
            stored = json.loads((self.folder / RESULT).read_bytes())["outcome"]
            if stored in ("pass", "fail", "error") and stored != result.outcome:
                notes.append(f"This outcome differs from the stored one, which is '{stored}'.")
        return replace(result, notes=(*result.notes, *notes))

    def score(
        self,
        expect: Expect | None = None,
        on_window: OnWindow | None = None,
        control: Control | None = None,
    ) -> Result:
        """Return the result under `expect`, by default the run's own."""
        info = replace(self.info, expect=expect or self.info.expect, control=control)
        progress, unkept = self.progress, self._unkept()
        if not (info.identity and progress):
            return never_begun(info, self._end[-1] if self._end else unkept or UNFINISHED)
        if unkept and progress.error and progress.error.code is Code.UNFINISHED:
            progress, unkept = replace(progress, error=unkept), None
        scorer = new_scorer(info, self.truth, progress.total_samples)
        scorer.on_window = on_window
        try:
            self._replay(scorer)
        except (LookupError, TypeError) as error:
            raise self._damaged(error) from None
        result = conclude(info, scorer, progress)
        return result.with_reason(unkept) if unkept else result

    def _unkept(self) -> Reason | None:
        """Return why the folder was not completed, which its journal cannot know."""
        try:
            kept = json.loads((self.folder / RESULT).read_bytes())
            reasons, codes = kept["reasons"], kept.get("reason_codes")
            if reasons == self._end or (self._end is None and kept["outcome"] != "error"):
                return None
            last = _reason({"code": codes[-1], "text": reasons[-1]} if codes else reasons[-1])
            # Whatever that file says, only the journal is evidence against the board.
            return last if last.blame is Blame.BENCH else Reason(Code.NOT_STORED, last)
        except (FileNotFoundError, NotADirectoryError):
            return UNFINISHED if self.progress and self._end is None else None
        except (OSError, LookupError, TypeError, ValueError):
            return UNFINISHED

    def _damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.folder / JOURNAL} is damaged: {error!r:.200}.")

    def _replay(self, scorer: Scorer) -> None:
        sent = 0
        for number, kind, fields in self._records():
            if number > self._whole_lines:
                return
            if kind == "reset":
                scorer.board_was_reset(fields["now"])
            elif kind == "harm":
                scorer.impair(ImpairedSamples(**fields))
            elif kind in ("verdict", "trip"):
                now, sent = fields.pop("now"), fields.pop("samples_sent")
                scorer.advance(sent, now)
                if kind == "trip":
                    scorer.trip(Trip(**fields))
                else:
                    scorer.add(Verdict(**fields), sent)

    def _records(self) -> Iterator[tuple[int, str, Record]]:
        path = self.folder / JOURNAL
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return  # cut off by a kill or a full disk
                try:
                    fields = json.loads(line)
                    yield number, fields.pop("record"), fields
                except (ValueError, KeyError, TypeError, AttributeError):
                    raise InputError(f"{path}:{number}: this line is damaged.") from None

    def _read(self) -> None:
        spans: list[Record] = []
        motions: list[tuple[float, Motion]] = []
        progress, whole_spans = None, 0
        for number, kind, fields in self._records():
            if kind == "run":
                self._read_run(fields)
            elif kind == "counts":
                self.format = _typed(AdcFormat, fields)
            elif kind == "truth":
                spans.append(fields)
            elif kind == "motion":
                motions.append((fields["start"], _typed(Motion, fields["motion"])))
            elif kind == "setting":
                self._settings.append(_typed(Setting, fields))
            elif kind == "standing":
                progress, whole_spans, self._whole_lines = fields, len(spans), number
            elif kind == "end":
                self._end = list(map(_reason, fields["reasons"]))
        if not hasattr(self, "info"):
            return
        self.progress = _progress(progress) if progress else None
        self.truth = Truth(0.0 - self.info.start)
        self.truth.motions = motions
        episodes: dict[tuple[str, float], Episode] = {}
        for span in spans[:whole_spans]:
            faults = [
                episodes.setdefault((fault["label"], fault["onset"]), _episode(fault))
                for fault in span["faults"]
            ]
            power = _typed(Power, span.get("power", "on"))
            self.truth.append(span["start"], faults, span["unscored"], power)
        if self._format == 1:
            self.truth.motions = format1.motions(self.events(), self.truth)

    def _read_run(self, run: Record) -> None:
        check_format(run["format"], self.folder, FORMAT)
        machine, self._format = run["machine"], run["format"]
        channels = _typed(tuple[Channel, ...], machine["channels"])
        extra = [
            _typed(tuple[Channel, ...], machine.get(key, ()))
            for key in ("vibration_channels", "thermal_channels")
        ]
        if run["format"] == 1:
            channels = tuple(map(by_convention, channels))
        facts = {name: (value, unit) for name, (value, unit) in machine["facts"].items()}
        if plain := run["plain"]:  # only what scoring needs of it is stored
            reports = "on change" if plain["on_change"] else "every period"
            plain = Plain.model_construct(latency=float(plain["latency"]), reports=reports)
        labels = {key: tuple(run["board"].pop(key, ())) for key in ("trips", "recloses")}
        self.info = RunInfo(
            scenario=run["scenario"],
            machine=MachineInfo(
                machine["kind"], machine["rate"], channels, (), (), facts, {}, *extra
            ),
            start=run["start"],
            end=run["end"],
            seed=run["seed"],
            clock=run["clock"],
            expect=Expect.model_validate(run["expect"]),
            board=Board(url="", plain=plain, **run["board"] | labels),
            identity=run["identity"] and _typed(Identity, run["identity"]),
            scenario_digest=run["scenario_digest"],
            link_faults=_typed(tuple[LinkFault, ...], run.get("link_faults", ())),
            site=_typed(Site, run.get("site", LAB)),
            cautions=_typed(tuple[str, ...], run.get("cautions", [format1.NO_CONTROL])),
            is_control=bool(run.get("is_control")),
            about=_typed(About, run.get("about", {})),
        )
        self.version = str(run.get("rotortwin", ""))
        self._has_control = bool(run.get("has_control"))


def _control_in(folder: Path, expect: Expect) -> Control:
    if not folder.exists():
        lost = Reason(Code.UNTESTED, f"its control run is missing: there is no {folder}.")
        return Control((lost,), FalseAlarms(), (), None)
    run = StoredRun(folder)
    result = run.score(expect)
    changes = ((event.time, event.text) for event in run.events() if event.kind == "verdict")
    return Control(result.reasons, result.score.false_alarms, alarms_of(changes), run.info.firmware)
