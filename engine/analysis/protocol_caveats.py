"""Warn of runs that were not asked in the way that the project's protocol asks."""

from collections.abc import Mapping


def protocol_warnings(
    asked_by: Mapping[str, str | None], project_protocol: str | None
) -> list[str]:
    """Warn of each run that another protocol asked. `asked_by` has None where that is unknown."""
    return [
        f"{run} was asked by the {protocol} protocol, and the project's is {project_protocol}. "
        "Scores under different protocols are not comparable."
        for run, protocol in asked_by.items()
        if protocol not in (None, project_protocol)
    ]
