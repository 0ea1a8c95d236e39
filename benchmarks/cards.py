"""Trains each shipped model again by its card's command, and sets the two cards' figures together.

    python -m benchmarks.cards [MODEL...]

All is simulated, and no model is kept. The networks need the `train` extra.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rotortwin.models.card import card_path, headlines
from rotortwin.models.catalogue import load_model, shipped_models

ALL_FAULTS = (
    "overload,open_phase,winding_short,voltage_sag,overvoltage,undervoltage,"
    "broken_bar,eccentricity,voltage_unbalance,phase_short,high_resistance"
)
# Maps that the manual quotes beside the shipped ones.
VARIANTS = {
    "som-all-faults": f"rotortwin train som --runs 40 --faults {ALL_FAULTS}",
    "som-dc-healthy-only": "rotortwin train som-dc --healthy-only --runs 40",
}


def card_of_training(command: str) -> str:
    print(command, flush=True)
    with TemporaryDirectory() as folder:
        model = Path(folder, "again.safetensors")
        subprocess.run([sys.executable, "-m", *shlex.split(command), "-o", model], check=True)
        return card_path(model).read_text("utf-8")


def trained_in_the_lab(method: str, folder: Path) -> str:
    path = folder / f"{method}-lab.safetensors"
    command = ["rotortwin", "train", method, "--site", "lab", "-o", path]
    subprocess.run([sys.executable, "-m", *command], check=True)
    return str(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", help=f"shipped names, or {' or '.join(VARIANTS)}")
    for name in parser.parse_args().models or [*shipped_models(), *VARIANTS]:
        if name in VARIANTS:
            print(card_of_training(VARIANTS[name]))
        else:
            shipped = load_model(name)
            print(card_of_training(shipped.spec.training["command"]))
            print(f"The shipped `{name}` has:", *headlines(shipped), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
