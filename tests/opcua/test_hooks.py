"""The server must not start with a library that has dropped what the access rules rest on."""

import pytest

from rotortwin.errors import BenchError
from rotortwin.opcua import hooks
from rotortwin.opcua.profile import Profile
from tests.opcua.parts import served


async def test_a_library_without_the_hook_for_requests_is_refused(monkeypatch):
    for name in ("process_message", "process"):  # the hook, and its only caller
        monkeypatch.delattr(hooks.UaProcessor, name)
    with pytest.raises(BenchError, match=r"no UaProcessor.process_message"):
        async with served(Profile()):
            pass


def test_a_renamed_limit_is_noticed(monkeypatch):
    monkeypatch.setitem(hooks.HOOKS, hooks.OPCUAProtocol, "max_clients")
    with pytest.raises(BenchError, match="max_clients"):
        hooks.check_hooks()
