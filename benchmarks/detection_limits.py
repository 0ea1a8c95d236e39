"""The detection limits of the shipped models, in the lab and in the plant.

    python -m benchmarks.detection_limits [--site lab] [--out DIR] [MODEL...]

The campaigns are in benchmarks/limits/.
"""

import argparse
from pathlib import Path

from benchmarks.campaigns import add_options, report
from rotortwin.files.document import Document

FILES = Path(__file__).parent / "limits"
MODELS = ("som", "som-dc", "stator", "amb", "spectral", "power", "amb-cnn")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--site", action="append", choices=("lab", "plant"))
    add_options(parser)
    options = parser.parse_args()
    for model in options.models:
        keys = Document(FILES / f"{model.removesuffix('-cnn')}.yaml").data
        for site in options.site or ("lab", "plant"):
            report(f"{model}-{site}", keys | {"site": site}, model, options)


if __name__ == "__main__":
    main()
