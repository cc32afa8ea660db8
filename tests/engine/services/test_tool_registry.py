"""Managing an agent's tools from Python."""

import pytest

from cfgtui import sample_data
from cfgtui.engine import UserError
from cfgtui.engine.services.tool_registry import (
    add_tool,
    disable_tool,
    enable_tool,
    find_tool,
    list_tools,
)

TOOL_FILE = sample_data.FOLDER / "look_closely.py.txt"


def test_a_tool_is_disabled_by_its_name_and_enabled_by_its_number(project):
    name = add_tool(project, str(TOOL_FILE)).name
    disabled = disable_tool(project, name)
    assert (disabled.enabled, find_tool(project, name).enabled) == (False, False)
    enabled = enable_tool(project, disabled.id)
    assert (enabled.enabled, find_tool(project, name).enabled) == (True, True)


def test_a_duplicate_is_refused_but_stays_in_the_list(project):
    add_tool(project, TOOL_FILE)
    with pytest.raises(UserError, match="is not registered"):
        add_tool(project, TOOL_FILE)
    assert [tool.enabled for tool in list_tools(project)] == [True, False]
