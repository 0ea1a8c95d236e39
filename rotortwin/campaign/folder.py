"""A whole campaign, as `rotortwin campaign` does it: the boards, the workers and the folder."""

import json
import math
import threading
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from rotortwin import __version__
from rotortwin.boards.attach import BoardPlan, Reach, directly, plan_board
from rotortwin.campaign.build import Build
from rotortwin.campaign.compare import (
    Comparison,
    compare,
    new_misconduct,
    on_common_rules,
    unpaired,
    without_curves,
    without_replays,
)
from rotortwin.campaign.curve.changes import CurveChanges, compare_curves
from rotortwin.campaign.curve.runs import write_test_sets
from rotortwin.campaign.outcome import Json
from rotortwin.campaign.page import write_campaign_page
from rotortwin.campaign.plan import Campaign
from rotortwin.campaign.schedule import is_complete, schedule
from rotortwin.campaign.sheet import facts
from rotortwin.campaign.summary import summarise
from rotortwin.campaign.trial_log import TRIALS, Terms, TrialLog, read_trials
from rotortwin.campaign.trials import TrialRunner
from rotortwin.errors import InputError
from rotortwin.files.user_files import FORMAT
from rotortwin.hil.observe import Clock
from rotortwin.report.sheet import now
from rotortwin.scenarios.scenario import choose_seed
from rotortwin.store.run_folder import REPORT, check_free
from rotortwin.system.cluster import is_on_a_cluster
from rotortwin.system.outputs import written_aside
from rotortwin.system.progress import OnProgress, quiet
from rotortwin.system.workers import pool
from rotortwin.twin.machine import check_pace

SUMMARY = "campaign.json"


def run_campaign(
    campaign: Campaign,
    boards: Sequence[str],
    out: Path,
    *,
    clock: Clock = "lockstep",
    seed: int | None = None,
    baud: int | None = None,
    workers: int | None = None,
    stop: threading.Event | None = None,
    progress: OnProgress = quiet,
    deadline: float = math.inf,
    reach: Reach = directly,
) -> Json:
    """Run what the folder `out` does not hold yet. Write the summary there, and return it.

    A `deadline`, as `schedule` takes it, is only for a campaign that demands nothing.
    """
    plans = [plan_board(board, baud) for board in boards]
    board = plans[0].board
    check_boards(plans, workers)
    for each in campaign.conditions if clock == "realtime" else ():
        check_pace(each.machine)
    resumed = (out / TRIALS).exists()
    if not resumed:
        check_free(out)
    seed = choose_seed(seed, campaign.seed, read_trials(out)[0].seed if resumed else None)
    build = Build(plans[0])
    log = TrialLog(
        out,
        Terms(campaign.digest, seed, clock, build.fingerprint, campaign.site),
        build.check_unchanged,
    )
    # With no run left to make, yesterday's pass would be given for whatever was flashed today.
    if not board.is_ours and (out / SUMMARY).exists() and is_complete(campaign, seed, log.results):
        raise InputError(
            f"the campaign in {out} has finished, and the firmware may have changed since. "
            f"Choose another folder, or remove {SUMMARY} to judge the old runs again."
        )
    gateway = None
    if board.is_client and not is_complete(campaign, seed, log.results):
        machine = next((each.machine for each in campaign.conditions), None)
        reached = reach(plans[0], machine).board
        gateway = reached.url, reached.hello_timeout
    for stale in (SUMMARY, REPORT):
        (out / stale).unlink(missing_ok=True)
    write_test_sets(campaign.curves, out)
    runners = [
        TrialRunner(name, baud, clock, Path.cwd(), build.fingerprint, gateway) for name in boards
    ]
    has_copies = board.is_process and not board.is_client
    # In real time, runs that share the cores would make each other late.
    size = (workers or (1 if clock == "realtime" else None)) if has_copies else len(boards)
    with pool(size) as (executor, size):
        # Twice as many as there are workers, so that none waits for its next run.
        slots = runners * (2 * size if has_copies else 1)
        answers = schedule(
            campaign, seed, executor, slots, log, stop or threading.Event(), progress, deadline
        )
    if not log.results:
        raise InputError("the budget ran out before the first run of the campaign. Give more.")
    outside = (c for each in campaign.conditions for c in plans[0].cautions(each.machine))
    summary = {
        "format": FORMAT,
        "rotortwin": __version__,
        "date": now(),
        "begun": log.begun and asdict(log.begun),
        "board": {"names": list(boards), "kind": board.kind, "virtual": board.virtual},
        "clock": clock,
        "seed": seed,
        "site": campaign.site,
        "cautions": [*dict.fromkeys(outside), *campaign.cautions],
        **summarise(campaign, answers),
    }
    write_campaign_page(summary, out / REPORT)
    with written_aside(out / SUMMARY) as draft:
        draft.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    return summary


def compare_folders(old: Path, new: Path) -> Comparison:
    (old_terms, old_results, _), (new_terms, new_results, _) = read_trials(old), read_trials(new)
    summaries = _summary(old), _summary(new)
    if old_terms.site != new_terms.site:
        raise InputError(
            f"the old campaign has 'site: {old_terms.site}' and the new one 'site: "
            f"{new_terms.site}', so their runs cannot be compared. Run one file on both boards."
        )
    if (old_terms.digest, old_terms.clock) != (new_terms.digest, new_terms.clock):
        raise InputError(
            "the two campaigns differ in their machine, commissioning, expect or clock, "
            "so their runs cannot be compared."
        )
    old_results, new_results = without_replays(old_results), without_replays(new_results)
    sides = on_common_rules(old_results, new_results)
    are_alike, curves = sides == (old_results, new_results), _curve_changes(old, new)
    old_runs, new_runs = map(without_curves, sides)
    only_curves = curves.rows and not old_runs.keys() & new_runs.keys()
    differences = [] if only_curves else compare(old_runs, new_runs)
    left_out = unpaired(old_runs, new_runs) + curves.left_out
    if not are_alike:
        left_out.append("resets, which release 0.1.0 did not count")
    misconduct = new_misconduct(*sides)
    return Comparison(summaries, differences, misconduct, left_out, not are_alike, curves)


def _curve_changes(*folders: Path) -> CurveChanges:
    try:
        summaries = (json.loads((folder / SUMMARY).read_bytes()) for folder in folders)
        return compare_curves(*(summary.get("trip_curves", []) for summary in summaries))
    except (OSError, ValueError, LookupError, TypeError):
        which = " or ".join(str(folder / SUMMARY) for folder in folders)
        advice = "Remove it, and run the campaign's command again."
        raise InputError(f"a trip curve in {which} is damaged. {advice}") from None


def _summary(folder: Path) -> Json:
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        list(facts(summary))  # which raises if one is damaged
        texts = {key: [*map(str, summary.get(key, ()))] for key in ("reasons", "cautions")}
        return {**summary, **texts, "outcome": str(summary["outcome"])}
    except OSError:
        cause = f"the campaign in {folder} has not finished. Run its command again."
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = f"{folder / SUMMARY} is damaged. Remove it, and run the campaign's command again."
    raise InputError(cause)


def check_boards(plans: Sequence[BoardPlan], workers: int | None) -> None:
    is_spread = len(plans) > 1 or (workers or 1) > 1 or is_on_a_cluster()
    if is_spread and any(plan.board.is_client for plan in plans):
        raise InputError(
            "an OPC UA client takes one run at a time, from this computer. "
            "Give no other board, and neither --workers nor --scheduler."
        )
    is_process = any(plan.board.is_process for plan in plans)
    if is_process and len(plans) > 1:
        raise InputError("give one virtual board, which runs on every core, or ports only.")
    if len({plan.board.url for plan in plans}) < len(plans):
        raise InputError("a port is named twice.")
    if len({Build(plan).fingerprint for plan in plans}) > 1:
        raise InputError("the boards' files differ in 'latches', 'trips', 'plain' or 'emulator'.")
    if is_on_a_cluster() and not is_process:
        raise InputError("a cluster's workers cannot reach a port here: use a virtual board.")
