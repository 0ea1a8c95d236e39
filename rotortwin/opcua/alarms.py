"""A condition for the board's verdict, and one for each kind of fault."""

from collections.abc import Iterable

from asyncua import Server

from rotortwin.opcua.branch import Part
from rotortwin.opcua.model import Event


async def add_alarm_types(server: Server) -> None:
    pass


class Alarms(Part):
    def retained(self) -> Iterable[Event]:
        return ()
