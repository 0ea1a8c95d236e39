import pickle
from pathlib import Path

from rotortwin.scoring.outcome import outcome_of
from rotortwin.scoring.reasons import Blame, Code, Reason


def test_the_outcome_follows_the_codes_whatever_the_sentences_say():
    board, bench = Reason(Code.SCRIPT, "the host stalled"), Reason(Code.PORT, "accuracy: 0 of 9")
    runs = [[], [board], [bench], [bench, board]]
    assert list(map(outcome_of, runs)) == ["pass", "fail", "error", "fail"]


def test_a_reason_keeps_its_code_in_another_process():
    reason = pickle.loads(pickle.dumps(Reason(Code.HOST_LATE, "late")))
    assert (reason, reason.code, reason.blame) == ("late", "host_late", Blame.BENCH)


def test_the_manual_lists_every_code():
    manual = (Path(__file__).parents[2] / "docs/reference/scoring.md").read_text("utf-8")
    assert [code for code in Code if f"`{code}`" not in manual] == []
