"""The machine file that a fit leaves behind."""

from dataclasses import fields
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rotortwin.files.units import SHARE, show
from rotortwin.files.user_files import FORMAT
from rotortwin.identify.fit import Fit
from rotortwin.identify.sheet import uncertainty_text
from rotortwin.identify.unknowns import Candidate, quantities
from rotortwin.system.outputs import written_aside
from rotortwin.twin.induction import Circuit

_FITTED_KEYS = ("circuit", "inertia", "other_fits")


def write_machine_file(original: dict[str, Any], fit: Fit, path: Path) -> None:
    with written_aside(path) as draft:
        draft.write_text(_machine_file(original, fit), encoding="utf-8")


def _machine_file(original: dict[str, Any], fit: Fit) -> str:
    """Return the user's machine file with the fitted values in it, each with its verdict."""
    kept = {key: value for key, value in original.items() if key not in _FITTED_KEYS}
    if fit.replay:
        kept["saturation"] = show(round(fit.best.saturation, 2), SHARE)
    text = _dumped({"format": FORMAT, "kind": "induction", **kept, "load_law": fit.best.load_law})

    def line(name: str, indent: str = "") -> str:
        estimate = fit.estimates[name]
        entry = f"{indent}{name}: {show(estimate.value, estimate.unit, 5)}"
        return f"{entry:<44} # {estimate.verdict}: within {uncertainty_text(estimate)}\n"

    heading = f"# Fitted by rotortwin identify, from {fit.mode}.\n"
    notes = "".join(f"# {note}\n" for note in (*fit.warnings, *fit.notes))
    circuit = "".join(line(field.name, "  ") for field in fields(Circuit))
    others = "# The evidence allows these too, and 'rotortwin train' learns from all.\n"
    others += _dumped({"other_fits": [_entry(other) for other in fit.others]})
    return f"{heading}{notes}{text}{line('inertia')}circuit:\n{circuit}{others}"


def _entry(motor: Candidate) -> dict[str, Any]:
    shown = {name: show(value, unit, 5) for name, (value, unit) in quantities(motor).items()}
    circuit = {field.name: shown[field.name] for field in fields(Circuit)}
    return {"inertia": shown["inertia"], "circuit": circuit}


def _dumped(keys: dict[str, Any]) -> str:
    text = StringIO()
    YAML(pure=True).dump(keys, text)
    return text.getvalue()
