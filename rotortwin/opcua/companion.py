"""What a machine has of the DI and Machinery companion models."""

from asyncua import Server

from rotortwin.opcua.branch import Part


async def add_companion_models(server: Server) -> None:
    pass


class Companion(Part):
    def __init__(self, application_uri: str) -> None:
        self._application_uri = application_uri
