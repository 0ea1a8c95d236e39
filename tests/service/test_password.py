import os
import subprocess
import sys

import pytest

from rotortwin.errors import InputError
from rotortwin.opcua.profile import DETECTOR_VARIABLE, VARIABLE, Profile, read_password
from rotortwin.system.children import child


def test_there_is_no_default_and_an_empty_variable_is_none(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")
    assert read_password(None) is None
    assert read_password(None) is None


def test_the_variable_is_taken_out_of_the_environment(monkeypatch):
    monkeypatch.setenv(VARIABLE, "s3cret")
    assert read_password(None) == "s3cret"
    assert VARIABLE not in os.environ


@pytest.mark.parametrize("saved", ["pä ss", "pä ss\n", "\ufeffpä ss\r\n", "pä ss \r\n\r\n"])
def test_a_file_as_editors_save_it_outranks_the_variable(tmp_path, monkeypatch, saved):
    monkeypatch.setenv(VARIABLE, "other")
    (tmp_path / "secret").write_bytes(saved.encode())
    assert read_password(tmp_path / "secret") == "pä ss"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"\n", "it is empty"),
        (b"hunter2\nhunter2\n", "one line"),
        ("hunter2ü".encode("cp1252"), "UTF-8"),
        (b"hunter2" * 20, "128 bytes"),
    ],
)
def test_an_unusable_file_is_refused_without_showing_what_it_holds(tmp_path, saved, cause):
    (tmp_path / "secret").write_bytes(saved)
    with pytest.raises(InputError, match=cause) as raised:
        read_password(tmp_path / "secret")
    assert "hunter2" not in str(raised.value)


def test_the_detector_has_a_variable_of_its_own(monkeypatch):
    monkeypatch.setenv(VARIABLE, "steer")
    monkeypatch.setenv(DETECTOR_VARIABLE, "detect")
    assert read_password(None, DETECTOR_VARIABLE) == "detect"
    assert DETECTOR_VARIABLE not in os.environ
    assert read_password(None) == "steer"


def test_the_two_passwords_must_differ_and_neither_is_shown():
    with pytest.raises(InputError, match="same password") as raised:
        Profile(password="hunter2", detector_password="hunter2")
    profile = Profile(password="hunter2", detector_password="hunter3")
    assert "hunter" not in str(raised.value) + repr(profile)


@pytest.mark.parametrize("has_its_own_environment", [False, True])
def test_a_child_inherits_no_password_that_nobody_has_read(monkeypatch, has_its_own_environment):
    for name, value in {VARIABLE: "hunter2", DETECTOR_VARIABLE: "hunter3", "KEPT": "yes"}.items():
        monkeypatch.setenv(name, value)
    given = {"env": dict(os.environ)} if has_its_own_environment else {}
    command = [sys.executable, "-c", "import os; print(dict(os.environ))"]
    with child(command, stdout=subprocess.PIPE, **given) as process:
        seen = process.stdout.read()
    assert b"'KEPT': 'yes'" in seen
    assert b"hunter" not in seen
