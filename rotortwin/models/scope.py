"""The machines that a model was trained on, and whether another is among them."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from rotortwin.errors import InputError
from rotortwin.files.units import show, show_range
from rotortwin.models.model import Model
from rotortwin.twin.machine import Machine

RATINGS = ("power", "voltage", "current", "frequency", "speed", "mass", "unbalance")
"""The facts that tie a model with no commissioning to its machine."""
_SLACK = 0.02


class Scope(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: str | None = None
    """None for a model that depends on its `facts` alone."""
    facts: dict[str, tuple[float, float]] = {}
    """The least and the greatest of each of `Machine.facts` that matters to the model."""
    drives: bool = False
    """Whether motors of its `kind` on a drive were among them."""

    @classmethod
    def of(cls, machines: Sequence[Machine], names: Iterable[str] = RATINGS) -> "Scope":
        known, facts = [machine.facts() for machine in machines], {}
        for name in names:
            if values := [float(each[name][0]) for each in known if name in each]:
                facts[name] = min(values), max(values)
        drives = any(machine.has_drive() for machine in machines)
        return cls(kind=machines[0].kind, facts=facts, drives=drives)

    def departure(self, machine: Machine) -> str | None:
        """Return how a machine lies outside, in words that follow 'Its training was on'."""
        if self.kind not in (None, machine.kind):
            return f"{self.kind} machines, and this one is {machine.kind}"
        if self.kind and machine.has_drive() and not self.drives:
            return "motors on the mains, and this one has a drive"
        for name, (value, unit) in machine.facts().items():
            if name in self.facts and not isinstance(value, str):
                low, high = self.facts[name]
                if not (1 - _SLACK) * low <= value <= (1 + _SLACK) * high:
                    return (
                        f"machines with '{name}' of {show_range(low, high, unit)}, "
                        f"and this one has {show(value, unit)}"
                    )
        return None


def scope_of(model: Model) -> Scope | None:
    """Return None for a model of release 0.1.0, or one that was trained on recordings."""
    try:
        return TypeAdapter(Scope | None).validate_python(model.spec.training.get("scope"))
    except ValidationError:
        raise InputError("the model is damaged: its card's 'scope' cannot be read.") from None
