"""A real-time run that the host spoilt says nothing of the board, so its test is played again."""

import pytest

from rotortwin.hil import conclusion
from rotortwin.scoring.reasons import Code

_BLAMED = pytest.StashKey[bool]()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    yield
    for item in items:
        if item.get_closest_marker("realtime"):
            item.add_marker(_again_if_blamed(item))


def _again_if_blamed(item):
    return pytest.mark.flaky(reruns=3, condition=lambda: item.stash.get(_BLAMED, False))


@pytest.fixture(autouse=True)
def _note_a_late_host(request):
    """It sees the runs of this process. Any failure without such a run stands."""
    stash, decide = request.node.stash, conclusion.decide

    def deciding(*arguments):
        reasons = decide(*arguments)
        stash[_BLAMED] |= any(each.code in (Code.HOST_LATE, Code.STARVED) for each in reasons)
        return reasons

    stash[_BLAMED] = False
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conclusion, "decide", deciding)
        yield
