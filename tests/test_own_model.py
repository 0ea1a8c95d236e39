"""The tutorial of docs/guide/your-model.md, word for word but for the datasheet's budget."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.test_docs import FENCED

pytestmark = [
    # Not imported: emlearn would make NumPy raise on every underflow, in all other tests.
    pytest.mark.skipif(
        not all(map(find_spec, ("onnxruntime", "skl2onnx", "emlearn"))),
        reason="needs the tutorial's libraries",
    ),
    pytest.mark.skipif(
        not (shutil.which("cc") and shutil.which("make")), reason="needs cc and make"
    ),
]

PAGE = (Path(__file__).parents[1] / "docs/guide/your-model.md").read_text("utf-8")
FILES = {code.split()[1]: code for _, code in FENCED.findall(PAGE)}
COMMANDS = re.findall(r"(?m)^    ((?:rotortwin|python|cp|make) .*)", FENCED.sub("", PAGE))
TOUR = """machine: pump.yaml
duration: 300 s
timeline:
""" + "".join(
    f"  - {{at: {10 * n + 1} s, load: 60..100 %}}\n"
    f"  - {{at: {10 * n + 3} s, for: 6 s, ramp: 4 s, inject: {fault}}}\n"
    for n, fault in enumerate(
        ["overload, severity: 125..150 %", "winding_short/a..c, severity: 3..10 %"] * 15
    )
)


def test_the_user_writes_under_30_lines_beside_the_model():
    """The model is its features, in Python and in C, and the lines that make the forest."""
    of_the_model = re.compile(r"import (RandomForest|features)|forest = ")
    files = (code for name, code in FILES.items() if name not in ("features.py", "classify.c"))
    lines = [line for code in files for line in code.splitlines()[1:] if line]
    assert len([line for line in lines if not of_the_model.search(line)]) + len(COMMANDS) < 30


def test_the_onnx_board_and_the_c_build_agree(tmp_path):
    def shell(command, *codes):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
        done = subprocess.run(command, shell=True, capture_output=True, **options)
        assert done.returncode in (0, *codes), done.stdout + done.stderr
        return done.stdout

    for name, code in (FILES | {"tour.yaml": TOUR + "expect: {control: false}"}).items():
        (tmp_path / name).write_text(code, "utf-8")
    for command in COMMANDS:
        print(said := shell(command + " --budget '40 s'" * ("datasheet" in command)))
        if command == "python train.py":
            assert float(said.split()[-1]) > 0.97
    sheet = json.loads((tmp_path / "sheet/datasheet.json").read_text())
    assert sheet["board"]["kind"] == "onnx" and not sheet["reasons"]

    verdicts = []
    for n, board in enumerate(["forest.yaml", "exec:firmware/firmware"]):
        shell(f"rotortwin run tour.yaml --board {board} --clock lockstep --seed 1 --out {n}", 1)
        shell(f"rotortwin extract {n} -o {n}.csv")
        with (tmp_path / f"{n}.csv").open() as file:
            verdicts.append([row["verdict"] for row in csv.DictReader(file)][300::200])
    same = sum(a == b for a, b in zip(*verdicts, strict=True))
    print(f"They agree on {same} of {len(verdicts[0])} windows.")
    assert set(verdicts[0]) == {"healthy", "overload", "winding_short"}
    assert same >= 0.99 * len(verdicts[0])
