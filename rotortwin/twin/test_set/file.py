"""The file of a relay test set. docs/reference/relays.md lists its keys."""

from typing import Annotated

from pydantic import Field

from rotortwin.files.document import Document, Section
from rotortwin.files.units import Hertz, in_unit
from rotortwin.twin.test_set.source import CurrentSource


class _File(Section):
    set_current: Annotated[float, in_unit("A"), Field(ge=1e-3, le=1e5)]
    frequency: Annotated[Hertz, Field(ge=10, le=400, multiple_of=1)] = 50


def read(document: Document) -> CurrentSource:
    file = document.read(_File)
    return CurrentSource(file.set_current, round(file.frequency))
