"""What a machine has of the DI and Machinery companion models."""

import uuid
from collections.abc import Iterator

from asyncua import ua

from rotortwin import __version__
from rotortwin.hil.observe import MachineInfo
from rotortwin.opcua.branch import Part
from rotortwin.opcua.companion_models import (
    DI,
    HEALTH_INTERFACE,
    HEALTH_TYPE,
    IDENTIFICATION_TYPE,
    MACHINES,
)
from rotortwin.opcua.machine_nodes import health_state
from rotortwin.opcua.nodes import Folder, Link, Node, Type, Variable, constant
from rotortwin.opcua.view import live

Ids = ua.ObjectIds
IDENTIFICATION = "MachineIdentification"
"""Its browse name is DI's `Identification`, but that id is taken by our own folder."""
OF_THE_SERVER = (f"{IDENTIFICATION}.SerialNumber", f"{IDENTIFICATION}.ProductInstanceUri")
"""The paths whose values depend on which server has the machine."""


class Companion(Part):
    def __init__(self, application_uri: str) -> None:
        self._application_uri = application_uri

    def nodes(self, machine: MachineInfo | None) -> Iterator[Node]:
        yield Folder(
            IDENTIFICATION,
            "Which machine this is.",
            IDENTIFICATION_TYPE,
            browse_name=DI.name("Identification"),
            reference=ua.NodeId(Ids.HasAddIn),
        )
        # Not from the seed: that is secret on a hidden machine, and these must outlast a run.
        own = uuid.uuid5(uuid.NAMESPACE_URL, f"{self._application_uri}/{self.branch.name}")
        serial_number = f"{self.branch.name}-{own.hex[:8].upper()}"
        for name, meaning, type, value in (
            ("Manufacturer", "Its maker.", Type.LocalizedText, "rotortwin"),
            ("Model", "The kind of machine.", Type.LocalizedText, machine and machine.kind),
            ("SerialNumber", "It is the same in every run.", Type.String, serial_number),
            ("ProductInstanceUri", "From the server's URI and its name.", Type.String, own.urn),
            ("SoftwareRevision", "rotortwin's version.", Type.String, __version__),
        ):
            path = f"{IDENTIFICATION}.{name}"
            yield constant(path, meaning, type, value, browse_name=DI.name(name), public=True)
        yield Variable(
            "DeviceHealth",
            "The NAMUR NE 107 state, from the truth.",
            Type.Int32,
            live(health_state),
            "fast",
            history=True,
            data_type=HEALTH_TYPE,
            browse_name=DI.name("DeviceHealth"),
        )

    def links(self, machine: MachineInfo | None) -> Iterator[tuple[str, Link]]:
        yield "", Link(ua.NodeId(Ids.Organizes), MACHINES, forward=False)
        yield "", Link(ua.NodeId(Ids.HasNotifier), MACHINES, forward=False)
        yield "", Link(ua.NodeId(Ids.HasInterface), HEALTH_INTERFACE)
