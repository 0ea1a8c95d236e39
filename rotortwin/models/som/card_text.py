"""What a map's card says."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rotortwin.files.units import show, show_range
from rotortwin.models.card import as_code, listed, markdown_table
from rotortwin.models.model import ModelSpec
from rotortwin.models.som.learning import REACH_MARGIN
from rotortwin.models.som.training_plan import TrainingPlan
from rotortwin.models.windows import LabelledRun, labels_of


def of_map(spec: ModelSpec, healthy_only: bool) -> dict[str, object]:
    smoothing = spec.preprocessing["smoothing"]
    if healthy_only:
        summary = (
            "It knows only the healthy machine, and says `fault` of whatever lies far from that."
        )
        learning = (
            f"The threshold on the quantisation error is {REACH_MARGIN} times that of the worst "
            "healthy window that a trial map had not seen. No fault had a part in it."
        )
    else:
        summary = (
            f"It tells {listed(spec.labels[:-1])} apart, and says `fault` of whatever lies far "
            "from them all."
        )
        learning = (
            "Each node takes the label of most of its hits, and learning vector quantisation "
            "then tunes the nodes and the metric."
        )
    method = (
        f"Each input is the per-unit RMS of the last {show(smoothing / spec.rate, 's')}. minisom "
        f"orders 10 x 10 nodes on the whitened inputs. {learning} A board looks up every sample, "
        f"and {spec.window - smoothing + 1} lookups vote on a verdict."
    )
    if verdicts := spec.preprocessing.get("ride_through"):
        method += (
            f" It reports an undervoltage only after {verdicts} such verdicts, and so rides "
            "through a dip. The figures here are of single windows, before that."
        )
    return {"title": "A self-organising map", "summary": summary, "method": method}


def of_twin(plan: TrainingPlan, trained: int, tested: int, healthy_only: bool) -> dict[str, object]:
    machine, rows = plan.machine, []
    for name in plan.kinds:
        unit = severity.unit if (severity := machine.fault_kind(name).severity) else ""
        sizes = ", ".join(show_range(*side, unit) for side in plan.severities[name])
        settings = (show_range(*plan.limits(each, name), each.unit) for each in plan.settings)
        rows.append([f"`{name}`", sizes, *settings])
    data = (
        f"Simulated, not measured: {trained:,} runs to train on and {tested:,} others to test "
        f"on, of one {machine.kind} machine in the {plan.site.name}. Each run draws its own "
        "imperfections and sensor flaws, and steps from one healthy operating point to another."
    )
    if rows:
        use = "Only the test runs have faults" if healthy_only else "Then comes one of these faults"
        header = ["fault", "severity", *(f"{each.name} before it" for each in plan.settings)]
        data += f" {use}, whose first {show(plan.settle, 's', 2)} are left out:"
        data += f"\n\n{markdown_table(header, rows)}"
        if hidden := [name for name in plan.kinds if name in plan.hidden]:
            data += f"\n\nSo is the time for which a coasting motor can hide {listed(hidden)}."
    limits = [
        "It is for this machine alone, with no commissioning. Train another for another machine.",
        "A fault outside the sizes and settings above may be missed, or wrongly identified.",
    ]
    if others := [k.name for k in machine.faults if k.name not in plan.kinds and not k.needs_heat]:
        limits.append(f"It was neither trained nor tested on {listed(others)}.")
    return {"data": data, "limits": limits}


def of_recordings(runs: Sequence[LabelledRun], tested: Sequence[LabelledRun]) -> dict[str, object]:
    rows = []
    for run in runs:
        windows = ", ".join(f"{n} `{label}`" for label, n in Counter(run.labels).items())
        rows.append([as_code(Path(run.name).name), windows, "yes" if run in tested else ""])
    data = (
        "These recordings, with their own labels. The figures are those of a trial map that "
        "never saw the held-out ones. The saved map was then trained with none held out.\n\n"
    ) + markdown_table(["recording", "windows", "held out"], rows)
    limits = ["A load or a supply that no healthy recording shows may raise an alarm."]
    if names := sorted(set(labels_of(runs)) - set(labels_of(tested))):
        limits.append(
            f"Nothing tested {listed(names)}: that takes three recordings with the same labels."
        )
    return {"data": data, "limits": limits}
