"""What every model is: a spec, named arrays, and a detector that judges windows with them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from rotortwin.scoring.labels import UNKNOWN
from rotortwin.twin.machine import Floats


class Input(BaseModel):
    """A channel that a model reads."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    full_scale: float | None = Field(default=None, gt=0)
    """The ADC's range in the channel's SI unit. None takes the machine's own."""


class ModelSpec(BaseModel):
    """What a board needs to know to run a model."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    method: str
    """The key in `catalogue.METHODS` of the code that runs it."""
    labels: tuple[str, ...] = Field(min_length=1)
    inputs: tuple[Input, ...] = Field(min_length=1)
    rate: int = Field(gt=0)
    """Samples per second."""
    window: int = Field(gt=0)
    """Samples that one verdict judges."""
    period: int = Field(gt=0)
    """Samples from one verdict to the next."""
    bits: int = Field(default=16, ge=2, le=16)
    anti_alias: bool = True
    preprocessing: dict[str, Any] = {}
    """The method's own settings."""
    training: dict[str, Any] = {}
    """How it was made, for its card: data, seed, figures."""


@dataclass(frozen=True)
class Model:
    spec: ModelSpec
    arrays: Mapping[str, NDArray[Any]]


class Judgement(NamedTuple):
    label: int
    """An index into the detector's labels."""
    confidence: float
    severity: float | None = None
    """An estimate, in the SI unit of the fault's severity (a share as a fraction)."""


class Detector(ABC):
    """A model at work on one board. A window has a row per sample and an SI column per input."""

    can_abstain = False
    """It says `unknown` of a window that gives it nothing to go by."""
    adopts_a_reference = False
    """Without commissioning, it takes the first windows that seem healthy as its reference."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's own, and then `unknown` if it can abstain."""
        own = self.model.spec.labels
        return (*own, UNKNOWN) if self.can_abstain else own

    @property
    def abstention(self) -> Judgement:
        return Judgement(len(self.model.spec.labels), 0.0)

    def commission(self, window: Floats) -> bool:
        """Learn from a healthy window, once per period. Return False if it was of no use."""
        return True

    @abstractmethod
    def judge(self, window: Floats) -> Judgement: ...
