"""A user's function or class as a board, in a real process behind the real protocol."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rotortwin import api
from tests.hil.runs import BRIEF, write

EXAMPLES = Path(__file__).parents[2] / "examples"
KEYS = 'channels=["ia"], rate="1 kHz", window="0.1 s", labels=["healthy", "overload"]'
HEAD = f"from rotortwin import api\n@api.detector({KEYS})\n"
HONEST = '    return "overload" if window.std() > 3.2 else "healthy"\n'


def run(folder, source, name="judge", **options):
    board = f"python:{write(folder, source, 'my board.py')}::{name}"
    return api.run(write(folder, BRIEF), board, clock="lockstep", seed=1, **options)


def test_a_function_that_prints_passes_and_its_severity_is_kept(tmp_path, capfd):
    body = '    print("\\0 thinking", flush=True)\n' + HONEST.replace(
        'return "overload"', 'return ("overload", 0.5, 1.75)'
    )
    result = run(tmp_path, f"{HEAD}def judge(window):\n{body}", out=tmp_path / "run")
    assert (result.outcome, result.link.frames_damaged) == ("pass", 0)
    assert result.score.episodes[0].severity_estimate == 1.75
    assert "thinking" in capfd.readouterr().err
    assert json.loads((tmp_path / "run" / "result.json").read_bytes())["board"]["virtual"]


def test_the_example_class_learns_at_commissioning_and_runs_from_its_own_script():
    done = subprocess.run([sys.executable, EXAMPLES / "python_board.py"], capture_output=True)
    assert done.stdout.strip() == b"pass", done.stderr


@pytest.mark.parametrize(
    "body, said",
    [
        ("1 / 0", "my board.py:4: ZeroDivisionError"),
        ("return 'healthy', 'high'", "a confidence and a severity"),
        ("return 'hot'", "'hot'"),
        ("open('/no/such')", "FileNotFoundError"),
    ],
)
def test_a_crash_or_an_undeclared_label_is_the_boards_failure(tmp_path, body, said):
    result = run(tmp_path, f"{HEAD}def judge(window):\n    {body}\n")
    (crash,) = [reason for reason in result.reasons if reason.code == "crashed"]
    assert result.outcome == "fail" and said in crash


@pytest.mark.parametrize(
    "source, cause",
    [
        ("def judge(window): ...", "needs @api.detector"),
        (f"{HEAD}def jugde(window): ...", "Did you mean 'jugde'"),
        (
            HEAD.replace("1 kHz", "1 kg") + "def judge(window): ...",
            r"board.py:2: rate: .*wrong unit",
        ),
        (f"{HEAD}class judge: ...", "needs a method judge"),
        (f"{HEAD}def judge(window): ...\napi.run('som-tour', judge)", "board.py:4: .*__main__"),
    ],
)
def test_a_mistake_in_the_file_is_bad_input(tmp_path, source, cause):
    with pytest.raises(api.InputError, match=cause):
        run(tmp_path, source)


def test_a_function_that_no_other_process_can_find_is_refused():
    @api.detector(channels=["ia"], rate="1 kHz", window="1 s", labels=["healthy"])
    def inner(window):
        return "healthy"

    assert inner(None) == "healthy"
    with pytest.raises(api.InputError, match="top level"):
        api.run("som-tour", inner)
