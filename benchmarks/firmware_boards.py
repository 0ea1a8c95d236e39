"""Each shipped model in C: its size, its instructions, and whether it keeps up in real time.

python -m benchmarks.firmware_boards [sizes] [realtime] [scenarios]

`sizes` is the same on any computer with the same compiler. `realtime` runs each model's tour on
the native: and qemu: boards, for about six minutes, and needs an idle computer.
`scenarios` runs every built-in scenario on native: and qemu:, in lockstep.
"""

import argparse
import os

from benchmarks.options import add_parts
from benchmarks.tables import heading, row
from rotortwin.boards.attach import plan_board
from rotortwin.firmware.c_model import translate
from rotortwin.firmware.esp32 import CHIPS
from rotortwin.firmware.export import kibibytes
from rotortwin.firmware.targets import Memory, find_target
from rotortwin.hil.run import RunOptions, run
from rotortwin.models.catalogue import load_model
from rotortwin.scenarios.scenario_file import load_scenario
from tests.firmware.sizes import image_size, library_size
from tests.shipped import FOR_A_MODEL, TOURS, model_for


def run_on(scenario: str, kind: str, clock: str):
    with plan_board(f"{kind}:{model_for(scenario)}").attach() as board:
        return run(load_scenario(scenario), board, RunOptions(clock, seed=1))


def thousands(instructions: float, places: int = 0) -> str:
    """The last digits differ from run to run."""
    return f"{instructions / 1e3:,.{places}f} k"


def flash_and_ram(memory: Memory) -> str:
    return f"{kibibytes(memory.flash)}, {kibibytes(memory.ram)}"


def sizes() -> None:
    library = library_size()
    print(f"The link library: {library.flash:,} bytes of flash, and {library.ram} of RAM a link.")
    heading("model", "flash", "RAM", "a verdict", "its reception", "a second")
    for name, tour in TOURS.items():
        size, spec, link = (
            image_size(name),
            load_model(name).spec,
            run_on(tour, "qemu", "lockstep").link,
        )
        judging, receiving = link.most_instructions, link.most_link_instructions
        verdict, second = thousands(judging), (judging + receiving) * spec.rate / spec.period
        if spec.method == "som":
            lookups = spec.window - spec.preprocessing["smoothing"] + 1
            verdict += f" ({lookups} lookups of {thousands(judging / lookups, 1)})"
        memory = kibibytes(size.flash), kibibytes(size.ram)
        row(f"`{name}`", *memory, verdict, thousands(receiving), f"{second / 1e6:.1f} M")
    boards = [*(find_target("esp32", chip) for chip in CHIPS), find_target("c2000")]
    heading("model", *(chip.title for chip in CHIPS.values()), "F28379D")
    for name in TOURS:
        model = translate(load_model(name), name)
        row(f"`{name}`", *(flash_and_ram(each.needs(model)) for each in boards))
    row("there is", *(flash_and_ram(each.capacity) for each in boards))


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def realtime() -> None:
    heading("model", "board", "outcome", "no answer", "frames lost", "late steps", "board's CPU")
    for name, tour in TOURS.items():
        for kind in ("native", "qemu"):
            plan_board(f"{kind}:{name}")  # so that no compiler is counted
            before = children_seconds()
            result = run_on(tour, kind, "realtime")
            windows, link, timing = result.score.windows, result.link, result.timing
            row(
                f"`{name}`",
                f"`{kind}:`",
                " ".join([result.outcome, *result.reasons]),
                f"{windows.no_answer} of {windows.due}",
                f"{link.frames_lost} of {link.frames_sent:,}",
                f"{timing.late_steps} of {timing.steps:,}",
                f"{100 * (children_seconds() - before) / result.info.end:.1f} % of a core",
            )


def scenarios() -> None:
    heading("scenario", "native:", "qemu:")
    for scenario in FOR_A_MODEL:
        results = [run_on(scenario, kind, "lockstep") for kind in ("native", "qemu")]
        row(scenario, *(" ".join([each.outcome, *each.reasons]) for each in results))


def main() -> None:
    parts = {part.__name__: part for part in (sizes, realtime, scenarios)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_parts(parser, parts, default=["sizes", "realtime"])
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
