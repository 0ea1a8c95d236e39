"""The limit on guesses, and on the reports of refusals, by a clock that the tests move."""

import asyncio
from functools import partial

import pytest
from asyncua import ua

from rotortwin.opcua import passwords
from rotortwin.opcua.allowance import Allowance
from rotortwin.opcua.passwords import Password
from rotortwin.opcua.refusals import Refusal, Refusals

HERE, ELSEWHERE = "192.0.2.1", "192.0.2.2"


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    made = Clock()
    monkeypatch.setattr(passwords, "Allowance", partial(Allowance, clock=made))
    return made


async def answers_at_once(password, guesses, address=HERE):
    """Try them all in parallel, and hang up on each that has to wait, as a guesser would."""
    tasks = [asyncio.create_task(password.matches(guess, address)) for guess in guesses]
    await asyncio.sleep(0)
    answers = [task.result() for task in tasks if not task.cancel()]
    await asyncio.gather(*tasks, return_exceptions=True)
    return answers


@pytest.mark.asyncio
async def test_parallel_guessers_who_never_wait_get_twenty_answers_and_then_one_a_second(clock):
    password, answers = Password("right"), []
    for quarter in range(4 * 60 + 1):
        clock.now = quarter / 4
        guesses = [f"{quarter} {n}" for n in range(30)]
        # A new address is no way round it.
        answers += await answers_at_once(password, guesses, f"192.0.2.{quarter}")
    assert answers == [False] * (20 + 60)


@pytest.mark.asyncio
async def test_a_right_guess_is_not_told_apart_by_a_quick_answer(clock):
    password = Password("right")
    await answers_at_once(password, map(str, range(20)))
    assert await answers_at_once(password, ["right"]) == []
    assert await answers_at_once(password, ["wrong"]) == []
    clock.now += 1
    assert await answers_at_once(password, ["right"]) == [True]


@pytest.mark.asyncio
async def test_a_login_that_waits_gets_its_turn(monkeypatch):
    monkeypatch.setattr(passwords, "GUESS_INTERVAL", 0.01)
    password = Password("right")
    attempts = (password.matches(each, HERE) for each in [*map(str, range(25)), "right"])
    assert await asyncio.gather(*attempts) == [False] * 25 + [True]


@pytest.mark.asyncio
async def test_stale_and_right_passwords_use_up_no_guesses_however_often_they_come(clock):
    attempts = ["stale", "right", "older"] * 100
    assert await answers_at_once(Password("right"), attempts) == [False, True, False] * 100


@pytest.mark.asyncio
async def test_guessers_elsewhere_do_not_hold_up_an_address_that_has_logged_in(clock):
    password = Password("right")
    assert await password.matches("right", HERE)
    assert len(await answers_at_once(password, map(str, range(100)), ELSEWHERE)) == 20
    assert await answers_at_once(password, ["right"]) == [True]
    assert len(await answers_at_once(password, map(str, range(100, 200)))) == 20


def refusals(clock):
    made, events = Refusals("urn:server", clock), []
    made.emit = events.append
    return made, events


def refusal(cause="wrong password"):
    return Refusal(ua.StatusCodes.BadUserAccessDenied, cause)


def test_an_hour_of_ever_new_refusals_gives_twenty_reports_and_then_one_a_minute(clock, caplog):
    reporter, events = refusals(clock)
    for clock.now in range(3601):
        reporter.report(refusal(f"cause {clock.now}"), HERE)
    assert len(events) == len(caplog.messages) == 20 + 60
    assert caplog.messages[-1].endswith("not reported since the last one: 59.")


def test_a_client_that_keeps_knocking_is_reported_every_ten_minutes(clock):
    reporter, events = refusals(clock)
    for clock.now in range(3600):
        reporter.report(refusal(), HERE)
    assert len(events) == 6


def test_many_clients_that_keep_knocking_leave_room_for_a_new_one(clock, caplog):
    reporter, _ = refusals(clock)
    for clock.now in range(0, 3600, 10):
        for number in range(10, 25):
            reporter.report(refusal(), f"192.0.2.{number}")
    reporter.report(refusal("something new"), HERE)
    assert "something new" in caplog.messages[-1]
