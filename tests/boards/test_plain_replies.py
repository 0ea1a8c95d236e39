"""What a plain board's lines are taken for: verdicts, echoes or its ready word."""

import numpy as np
import pytest

from rotortwin.hil.link.plain_protocol import Echoes
from tests.boards.plain_runs import run_plain
from tests.boards.sketches import Sketch

_NOISE = np.random.default_rng(1).normal(0, 3, 2000)
COUNTS = np.rint(400 * np.sin(np.arange(2000) * 0.1 * np.pi) + _NOISE).astype(int).tolist()


def taken_for_verdicts(replies_to):
    echoes, verdicts = Echoes(500), []
    for n, count in enumerate(COUNTS, 1):
        echoes.sent(b"%d" % count)
        verdicts += [reply for reply in replies_to(n) if not echoes.is_one(b"%d" % reply)]
    return verdicts


def test_a_board_that_prints_the_peak_of_each_window_is_not_echoing():
    peaks = {end: [max(COUNTS[end - 100 : end])] for end in range(100, 2001, 100)}
    assert len({peak for [peak] in peaks.values()}) > 5
    assert taken_for_verdicts(lambda n: peaks.get(n, [])) == [peak for [peak] in peaks.values()]


def test_an_echo_is_known_though_a_verdict_follows_each_line_of_it():
    verdicts = taken_for_verdicts(lambda n: [COUNTS[n - 1], 9999])
    assert verdicts.count(9999) == 2000
    assert len(verdicts) < 2010


@pytest.mark.realtime
@pytest.mark.parametrize("line", ["fan\tNOT READY", "21 °C, fan NOT READY"])
def test_a_line_of_text_that_ends_in_the_ready_word_is_no_reset(tmp_path, line):
    sketch = Sketch(say=lambda state: sketch.write(f"{line}\n{state}\n".encode()))
    brief = {"scenario": "machine: induction-1.1kw\nduration: 0.4 s"}
    link = run_plain(tmp_path, sketch, brief).link
    assert (link.resets, link.other_replies > 3) == (0, True)
