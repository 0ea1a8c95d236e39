"""Makes a datasheet: greets the board, times it, and runs its campaign within the budget."""

import json
import threading
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from rotortwin.bench import bench_error, fastest_clock, identity_of, run_board
from rotortwin.boards.attach import BoardPlan, Reach, directly, plan_board
from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.folder import check_boards, run_campaign
from rotortwin.campaign.outcome import Json
from rotortwin.datasheet.campaign_text import (
    Terms,
    campaign_text,
    commission_for,
    expect_for,
    labels_left_out,
    settings_for,
)
from rotortwin.datasheet.page import write_datasheet
from rotortwin.errors import BenchError, InputError
from rotortwin.hil.link.messages import Identity
from rotortwin.hil.run import RunOptions, describe
from rotortwin.scenarios.entries import read_entry
from rotortwin.scenarios.scenario import Scenario, choose_seed
from rotortwin.scenarios.site import LAB
from rotortwin.store.run_folder import check_free
from rotortwin.system.outputs import written_aside
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.twin.machine import LEAST_PACE

PAGE = "datasheet.html"
FIGURES = "datasheet.json"
CAMPAIGN = "campaign.yaml"
RUNS = "campaign"
_TIMED_VERDICTS = 100
_TIMING_SHARE = 0.04  # of the budget
_CLOSING_TIME = 2.0


def make_datasheet(
    terms: Terms,
    board: str,
    out: Path,
    budget: float,
    *,
    seed: int | None = None,
    baud: int | None = None,
    workers: int | None = None,
    stop: threading.Event | None = None,
    progress: OnProgress = quiet,
    reach: Reach = directly,
) -> Json:
    """Write the page into `out`, and return its figures. One that was begun there goes on."""
    deadline, stop = time.monotonic() + budget - _CLOSING_TIME, stop or threading.Event()
    plan, machine = plan_board(board, baud), terms.machine
    check_boards([plan], workers)
    check_free(out)
    settings = settings_for(terms)
    read_entry({"at": 0, "commission": "1 s", **settings}, machine, 1.0, "", nullcontext)
    clock, asked_at = fastest_clock(plan.board), time.monotonic()
    plan = reach(plan, machine)
    deadline += time.monotonic() - asked_at  # the wait for a client is not of the budget
    identity = identity_of(plan, machine, stop)
    campaign = read_campaign(_keep(campaign_text(identity, terms), out / CAMPAIGN))
    progress("Timing the board", 0)
    timing = _timing(identity, terms, plan, budget, stop)
    progress("Timing the board", 1)
    summary = run_campaign(
        campaign,
        [board],
        out / RUNS,
        clock=clock,
        seed=seed,
        baud=baud,
        workers=workers,
        stop=stop,
        progress=progress,
        deadline=deadline,
        reach=reach,
    )
    figures = summary | {
        "budget_s": budget,
        "machine": {"name": Path(terms.machine_name).name, "facts": machine.facts()},
        "site": terms.site.around(machine).title(),
        "settings": settings,
        "commission_s": campaign.commission,
        "reads": [name for name, _ in identity.channels],
        "rate_hz": identity.rate,
        "labels_left_out": labels_left_out(identity, machine),
        "timing": timing,
    }
    write_datasheet(figures, out / PAGE)
    with written_aside(out / FIGURES) as draft:
        draft.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    return figures


def _keep(text: str, path: Path) -> Path:
    try:
        if path.exists() and path.read_text("utf-8") != text:
            raise InputError(
                f"{path} is for another machine, board or options, or has been edited. "
                "Choose another folder."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None
    return path


def _timing(
    identity: Identity, terms: Terms, plan: BoardPlan, budget: float, stop: threading.Event
) -> Json:
    """The campaign runs in lockstep, which gives a board all the time it wants. This does not."""
    expect = expect_for(identity, terms)
    window, period = expect.max_window, expect.max_period
    commission = min(
        commission_for(expect, terms), commission_for(expect, replace(terms, commission=None))
    )
    judged = min(_TIMED_VERDICTS * period, max(_TIMING_SHARE * budget, 3 * period))
    if (pace := terms.machine.pace()) is not None and pace < LEAST_PACE:
        return {"error": f"the machine runs at only {pace:.2g} times real time."}
    if (duration := round(commission + window + judged, 3)) > budget / 2:
        return {"error": f"that takes {duration:g} s, which is too much of the budget."}
    keys = {"at": 0, "commission": f"{commission:g} s", **settings_for(terms)}
    entries = [read_entry(keys, terms.machine, duration, "", nullcontext)]
    scenario = Scenario("timing", terms.machine, duration, entries, expect=expect, site=LAB)
    result = run_board(
        scenario,
        plan,
        None,
        RunOptions(stop=stop),
        describe(scenario, plan.board, "realtime", choose_seed()),
    )
    if stop.is_set():
        raise BenchError("the datasheet was interrupted.")
    windows = result.score.windows
    return {
        "due": windows.due,
        "in_time": windows.due - windows.no_answer + windows.abstained,
        "longest_compute_s": result.link.longest_compute,
        "most_instructions": result.link.most_instructions,
        "line_share": result.link.line_share,
        "error": bench_error(result),
    }
