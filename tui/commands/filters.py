"""The options that select items, for every command that takes them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from cfgtui.store.dataset.item_filters import ItemFilter

_OPTION_BY_FIELD = {
    "task": (
        "--task",
        "CODE",
        "Keep only this task's questions, or the captions for `caption`. [default: any task]",
    ),
    "state": (
        "--state",
        "NAME",
        "Keep only the items in this state, or those that are `flagged`. "
        "[default: no filter by state]",
    ),
    "tag": (
        "--tag",
        "NAME[=VALUE]",
        "Keep only the items that have this tag, or whose video has it. [default: any tags]",
    ),
    "by": (
        "--person",
        "NAME",
        "Keep only the items that this person or model worked on. [default: anyone]",
    ),
    "video": (
        "--video",
        "TEXT",
        "Keep only the videos whose name contains this text. [default: any video]",
    ),
    "text": ("--text", "TEXT", "Keep only the items that contain this text. [default: any text]"),
    "change": (
        "--change",
        "ID",
        "Keep only the items that this change added or changed. [default: any change]",
    ),
}


def with_filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of its keyword-only parameter `item_filter`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        fields = {field: arguments.pop(f"filter_{field}") for field in _OPTION_BY_FIELD}
        command(**arguments, item_filter=ItemFilter(**fields))

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name != "item_filter":
            parameters.append(parameter)
            continue
        for field, (flag, metavar, description) in _OPTION_BY_FIELD.items():
            option: Any = Annotated[str, typer.Option(flag, metavar=metavar, help=description)]
            parameters.append(
                parameter.replace(name=f"filter_{field}", default="", annotation=option)
            )
    # Typer reads both of these.
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
