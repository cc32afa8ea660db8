"""`tui` may name the store's records and errors, and reads and writes only through the engine."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

from cfgtui import tui

FOLDER = Path(tui.__file__).parent


def nodes_of_type(node_type):
    for path in FOLDER.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, node_type):
                yield f"{path.relative_to(FOLDER)}:{node.lineno}", node


def test_no_function_or_module_of_the_store_is_imported():
    imported = [
        (location, getattr(import_module(node.module), alias.name, None))
        for location, node in nodes_of_type(ast.ImportFrom)
        if node.module.startswith("cfgtui.store")
        for alias in node.names
    ]
    assert imported
    # A value of None is a submodule that nothing has loaded yet.
    code = [
        location
        for location, value in imported
        if value is None or inspect.ismodule(value) or inspect.isroutine(value)
    ]
    assert code == []


def test_the_database_is_never_touched():
    assert [location for location, node in nodes_of_type(ast.Attribute) if node.attr == "db"] == []
