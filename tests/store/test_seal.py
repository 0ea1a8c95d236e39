"""A user's program can read the run's folder while it is being tested."""

import json

from rotortwin import api
from rotortwin.store.result_json import result_json
from tests.cli.command import result_in
from tests.hil.runs import write

SEED = 1_234_567_891
SCENARIO = """
machine: dc-motor
duration: 4 s
timeline: [{at: 0.5..1 s, inject: armature_short, severity: 10 %}]
"""
READER = """
import pathlib, time
from rotortwin import api

@api.detector(channels=["current"], rate="100 Hz", window="0.5 s", labels=["healthy"])
def judge(window):
    here = pathlib.Path(__file__).parent
    time.sleep(0.08)  # the folder is written twice a second
    with (here / "seen").open("ab") as seen:
        for file in (here / "out").rglob("*.*"):
            seen.write(file.read_bytes())
    return "healthy"
"""


def test_neither_the_truth_nor_the_seed_is_on_the_disk_until_the_run_is_over(tmp_path):
    board, out = f"python:{write(tmp_path, READER, 'reader.py')}::judge", tmp_path / "out"
    api.run(write(tmp_path, SCENARIO), board, clock="lockstep", seed=SEED, out=out)
    seen, journal = (tmp_path / "seen").read_bytes(), (out / "journal.jsonl").read_text("utf-8")
    onset = json.dumps(result_in(out)["episodes"][0]["onset_s"])
    assert b'"record": "verdict"' in seen
    for secret in (str(SEED), '"record": "truth"', f'"onset": {onset}'):
        assert secret.encode() not in seen and secret in journal
    assert result_json(api.rescore(out)) == result_in(out)
    assert "armature_short" in (out / "run.log").read_text("utf-8")
