"""Which shipped model each built-in scenario is for."""

TOURS = {
    "som": "som-tour",
    "som-dc": "dc-armature-short",
    "power": "power-tour",
    "spectral": "spectral-tour",
    "stator": "stator-shorts",
    "amb": "amb-actuator-faults",
}


def model_for(scenario: str) -> str:
    if scenario in ("induction-overload", "induction-voltage-sag"):
        return "som"
    family = scenario.partition("-")[0]
    return {"induction": "power", "dc": "som-dc"}.get(family, family)
