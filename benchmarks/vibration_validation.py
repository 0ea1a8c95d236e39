"""The twin's vibration beside that of two measured rigs, and the envelope model on those rigs.

    python -m benchmarks.vibration_validation [model] [twin] [--figure FILE.png]

ROTORTWIN_BEARINGS names the recordings. The figure needs matplotlib.
"""

import argparse
import math
from collections import Counter, defaultdict
from functools import partial

import numpy as np
from scipy.stats import kurtosis

from benchmarks.options import add_parts
from rotortwin import api
from rotortwin.boards.attach import plan_board
from rotortwin.models.card import markdown_table
from rotortwin.models.envelope.detector import SAMPLING
from rotortwin.models.stages import Stage, staged
from rotortwin.models.windows import play
from rotortwin.report.signals import envelope_spectrum
from rotortwin.scenarios.site import LAB
from rotortwin.system.progress import quiet
from rotortwin.system.workers import parallel_map
from rotortwin.twin.induction import InductionMotor, Nameplate
from rotortwin.twin.vibration.bearings import Bearing
from rotortwin.twin.vibration.mechanics import Fittings
from tests import bearing_rigs, plain_envelope

RACE_RADII = {"bearing/outer": 23.49e-3, "bearing/inner": 15.55e-3}
SEEDS = 30
"""For each recording, and ten times as many for each of the few healthy ones."""


def windows_of(file):
    return play(file.scenario(), SAMPLING).windows


def plain_verdict(window):
    return plain_envelope.verdict(window[:, 0], window[:, 1].mean() / math.tau)


def model_on_the_rigs(board_name):
    counts, misses = defaultdict(Counter), []
    with plan_board(board_name).attach() as board:
        for file in bearing_rigs.files():
            said, plain = file.verdicts(board), Counter(map(plain_verdict, windows_of(file)))
            counts[file.rig, file.group].update(
                files=1,
                windows=said.total(),
                model=said[file.label],
                plain=plain[file.label],
                misnamed=said.total() - said[file.label] - said["healthy"] * (file.size != ""),
            )
            if said[file.label] < said.total() or plain[file.label] < plain.total():
                about = file.path.stem, file.label, file.size, file.line
                misses.append([*about, str(dict(said)), str(dict(plain))])
    keys = ("files", "windows", "model", "misnamed", "plain")
    rows = [[*group, *(str(each[key]) for key in keys)] for group, each in sorted(counts.items())]
    print(markdown_table(["rig", "recordings", *keys], rows), end="\n\n")
    print(markdown_table(["file", "truth", "size", "line", "model", "plain"], misses), end="\n\n")


def twin_like(file, seed):
    """Return windows of a 1.5 kW motor with the recording's bearing, speed and spall."""
    hertz = 60 if file.rig == "cwru" else file.rpm / 30
    speed = 0.96 * math.pi * hertz
    share = hertz / 60
    plate = Nameplate(1500 * share, 460 * share, 2.9, speed, hertz, 0.78)
    motor = InductionMotor(plate, fittings=Fittings(Bearing.named(6205)))
    fault = None
    if file.size:
        size, unit = file.size.split()
        length = float(size) * (1e-3 if unit == "mm" else math.radians(RACE_RADII[file.label]))
        fault = api.Fault("bearing", file.label.partition("/")[2], length)
    load = 0.9 if file.rig == "cwru" and file.rpm < 1770 else 0.0
    stages = [Stage(0.5, {"load": load}), Stage(2.0, fault=fault)]
    return play(staged(motor, stages, site=LAB), SAMPLING, seed).windows[-3:]


def measures(windows, label):
    """Return the median kurtosis, first line and mean of three, and the plain rule's share."""
    rows = []
    for window in windows:
        lines = plain_envelope.heights(window[:, 0], window[:, 1].mean() / math.tau)
        own = lines.get(label) or max(lines.values(), key=sum)
        rows.append([kurtosis(window[:, 0], fisher=False), own[0], np.mean(own)])
    right = np.mean([plain_verdict(window) == label for window in windows])
    return [*np.median(rows, axis=0), right]


def both_for(files, index):
    file = files[index]
    seeds = 1000 * index + np.arange(SEEDS if file.size else 10 * SEEDS)
    twins = [measures(twin_like(file, int(seed)), file.label) for seed in seeds]
    return [measures(windows_of(file), file.label)], twins


def twin_beside_the_rigs():
    files, found = bearing_rigs.files(), defaultdict(list)
    parts = parallel_map(partial(both_for, files), range(len(files)), "", quiet, None)
    for file, (measured, twins) in zip(files, parts, strict=True):
        found[file.rig, file.label, "measured"] += measured
        found[file.rig, file.label, "twin"] += twins
    rows = []
    for key, each in sorted(found.items()):
        *columns, right = np.transpose(each)
        spans = [f"{min(c):.1f} / {np.median(c):.1f} / {max(c):.1f}" for c in columns]
        rows.append([*key, str(len(each)), *spans, f"{100 * right.mean():.0f} %"])
    header = ["rig", "state", "", "count", "kurtosis", "first line", "three lines", "plain rule"]
    print("Least, median and greatest. Lines are in dB.\n\n" + markdown_table(header, rows))


def draw(path):
    """The first seed for each recording, and not the most alike."""
    from matplotlib.figure import Figure

    files = {file.path.stem: file for file in bearing_rigs.files()}
    names = [
        "cwru-97",
        "cwru-130",
        "cwru-105",
        "cwru-209",
        "cwru-118",
        "hit-OR5_900",
        "hit-IR5_900",
    ]
    figure = Figure((13, 13), layout="constrained")
    for name, axes in zip(names, figure.subplots(len(names), 4), strict=True):
        file = files[name]
        pair = {
            name: windows_of(file)[1],
            "twin": twin_like(file, 1000 * list(files).index(name))[1],
        }
        for (source, window), trace, lines in zip(pair.items(), axes[:2], axes[2:], strict=True):
            colour, x = "C1" if source == "twin" else "C0", window[:, 0] - window[:, 0].mean()
            trace.plot(np.arange(1800) / 12, x[:1800] / x.std(), colour, linewidth=0.4)
            trace.set(ylim=(-10, 10), xlabel="ms", title=f"{source}: {file.label} {file.size}")
            levels = 20 * np.log10(envelope_spectrum(x, SAMPLING.rate)[2:550])
            lines.plot(np.arange(2, 550), levels - np.median(levels), colour, linewidth=0.6)
            lines.set(ylim=(-10, 50), xlabel="Hz", title=f"{source}: envelope spectrum (dB)")
            line = plain_envelope.ORDERS.get(file.label, math.nan) * window[:, 1].mean() / math.tau
            lines.plot(line * np.arange(1, 4), [47] * 3, "kv", markersize=4)
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_parts(parser, ["model", "twin"])
    parser.add_argument("--board", default="builtin:envelope")
    parser.add_argument("--figure")
    options = parser.parse_args()
    if "model" in options.parts:
        model_on_the_rigs(options.board)
    if "twin" in options.parts:
        twin_beside_the_rigs()
    if options.figure:
        draw(options.figure)


if __name__ == "__main__":
    main()
