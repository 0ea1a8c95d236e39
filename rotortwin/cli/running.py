"""Runs scenarios one after another at a terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from rotortwin.bench import run_board
from rotortwin.boards.attach import plan_board
from rotortwin.cli.terminal import say
from rotortwin.errors import BenchError
from rotortwin.hil.feed import fed_process
from rotortwin.hil.observe import MachineInfo, Result
from rotortwin.hil.run import RunOptions, plan_run
from rotortwin.report.past_runs import Filed, PastRuns
from rotortwin.report.terminal.closing_table import closing_table, outcome_line
from rotortwin.scenarios.scenario import MAX_SEED, Scenario
from rotortwin.service.detector import DetectorServer, ServerSettings
from rotortwin.service.launch import services
from rotortwin.service.messages import MachineSetup
from rotortwin.store.run_folder import SUMMARY, check_free, new_folder_name
from rotortwin.system.outputs import written_aside
from rotortwin.system.text import printable


def run_all(
    scenarios: Sequence[Scenario],
    board: str,
    baud: int | None,
    out: Path | None,
    options: RunOptions,
    service: ServerSettings,
    repeat: int = 1,
) -> list[Result]:
    """Check all the input, and only then run. After an interruption the rest end as errors."""
    plan = plan_board(board, baud)
    infos = [
        plan_run(scenario, plan.board, replace(options, seed=seed))
        for scenario in scenarios
        for seed in _seeds(scenario, options.seed, repeat)
    ]
    if repeat > 1:
        caution = f"The scenario is run with {repeat} different seeds, and every run must pass."
        infos = [replace(info, cautions=(*info.cautions, caution)) for info in infos]
    out = out or new_folder_name(scenarios[0].name if len(scenarios) == 1 else "several")
    scenarios = [scenario for scenario in scenarios for _ in range(repeat)]
    check_free(out)
    folders = _folders(scenarios, out)
    console = Console(highlight=False)
    results, tell = [], None
    with ExitStack() as stack:
        if plan.board.is_client:
            server = stack.enter_context(DetectorServer(service.for_a_client, options.stop, say))
            # Its declaration is checked against the machine only if it is the same throughout.
            is_one = all(info.machine == infos[0].machine for info in infos)
            plan = server.reach(plan, scenarios[0].machine if is_one else None)
            options, tell = server.watched(options), server.observer()
        elif service.http_port is not None:
            first = MachineSetup(machine=MachineInfo.of(scenarios[0].machine))
            served = stack.enter_context(services(service.for_watching(), [first]))
            tell = served.observer()
            options = replace(options, observers=[tell], blocks=tell)
            console.out(f"OPC UA at {served.opcua_url}, page and /metrics at {served.http_url}")
        if tell:
            tell(PastRuns(planned=len(infos)))
        for scenario, info, folder in zip(scenarios, infos, folders, strict=True):
            with fed_process("rotortwin.report.terminal.live_view") as (view, _):
                watched = replace(options, observers=[view, *options.observers])
                results.append(run_board(scenario, plan, folder, watched, info))
            if tell:
                tell(Filed.of(results[-1], folder))
            console.print(closing_table(results[-1]))
            console.print(Text(printable(f"The run is kept in {folder}"), "dim"), soft_wrap=True)
            console.print(outcome_line(results[-1]), soft_wrap=True)
    if len(results) > 1:
        _keep_summary(dict(zip(folders, results, strict=True)), out / SUMMARY)
        counts = Counter(result.outcome for result in results)
        console.out(f"\nOf {len(results)} runs:", *(f"{n} {word}" for word, n in counts.items()))
        for result in (each for each in results if each.outcome != "pass" and repeat > 1):
            said = f"{result.outcome}: {result.info.scenario}, seed {result.info.seed}"
            console.out(f"  {printable(said)}")
    return results


def _keep_summary(results: Mapping[Path, Result], path: Path) -> None:
    from rotortwin.report.html.several import summary_html

    try:
        with written_aside(path) as draft:
            draft.write_text(summary_html(results), encoding="utf-8")
    except BenchError as error:  # each run's own folder holds its outcome
        say(str(error))
    else:
        say(f"The runs are listed in {path}")


def _seeds(scenario: Scenario, given: int | None, repeat: int) -> list[int | None]:
    """Return None for a seed that is left to the scenario. A known one is counted up from."""
    first = scenario.seed if given is None else given
    later = (None if first is None else (first + n) % (MAX_SEED + 1) for n in range(1, repeat))
    return [given, *later]


def _folders(scenarios: Sequence[Scenario], out: Path) -> list[Path]:
    if len(scenarios) == 1:
        return [out]
    # Told apart whatever their letter case, as some file systems need.
    taken: dict[str, Path] = {}
    for scenario in scenarios:
        name, copy = scenario.name, 1
        while name.lower() in taken:
            copy += 1
            name = f"{scenario.name}-{copy}"
        taken[name.lower()] = out / name
    return list(taken.values())
