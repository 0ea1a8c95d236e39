"""A release gate.

pytest examples --rotortwin-board builtin:som --rotortwin-clock lockstep
"""

import pytest

from rotortwin.api import Rig, scenario


def test_the_tour_is_passed_quickly(rotortwin):
    result = rotortwin.passes("som-tour")
    assert max(episode.delay for episode in result.score.episodes) < 0.5


@pytest.mark.asyncio  # needs pytest-asyncio
async def test_a_broken_bar_is_beyond_this_board(rotortwin):
    @scenario(machine="induction-1.1kw", duration="8 s")
    def one_bar(rig: Rig):
        yield rig.wait("2..4 s")
        rig.inject("broken_bar", 1)

    result = await rotortwin.run_async(one_bar)
    assert not result.score.episodes[0].identified


@scenario(machine="induction-1.1kw", duration="10 s")
def test_load_steps_raise_no_alarm(rig: Rig):
    while rig.remaining > 2:
        rig.set(load="20..110 %")
        yield rig.wait("0.5..1.5 s")
