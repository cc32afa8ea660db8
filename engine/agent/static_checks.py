"""Read a composite tool's code without running it: its signature, its calls, and the rules."""

import ast
from collections.abc import Iterator
from typing import Any

from cfgtui.engine.agent.signatures import (
    ANSWER,
    CONTEXT,
    PRIMITIVES,
    ShortText,
    Signature,
    ToolError,
)

TYPES: dict[str, Any] = {"str": ShortText, "int": int, "float": float, "bool": bool}

_LONGEST_CODE = 20_000
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def parse_tool(code: str) -> ast.FunctionDef:
    """Raises ToolError for the first rule that it breaks."""
    if len(code) > _LONGEST_CODE:
        raise ToolError(f"It is longer than {_LONGEST_CODE:,} characters.")
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ToolError(f"It is not valid Python: {error}.") from error
    for node in ast.walk(module):
        if fault := _fault_in(node):
            raise ToolError(fault)
    body = module.body[ast.get_docstring(module) is not None :]
    if (
        len(body) != 1
        or not isinstance(function := body[0], ast.FunctionDef)
        or function.decorator_list
    ):
        raise ToolError("It must be one plain function, and nothing else.")
    if not ast.get_docstring(function):
        raise ToolError("It needs a docstring, which tells the agent what it is for.")
    if function.name in (*PRIMITIVES, ANSWER, CONTEXT) or function.name.startswith("_"):
        raise ToolError(f"It cannot be named {function.name}.")
    return function


def signature_of(function: ast.FunctionDef) -> Signature:
    given, parameters = function.args, {}
    if given.vararg or given.kwarg or given.posonlyargs:
        raise ToolError("Each parameter must have a name of its own.")
    defaults = [
        *[None] * (len(given.args) - len(given.defaults)),
        *given.defaults,
        *given.kw_defaults,
    ]
    for parameter, default in zip([*given.args, *given.kwonlyargs], defaults, strict=True):
        if "question" in parameter.arg.casefold():
            raise ToolError(f"The parameter {parameter.arg} takes the question, which no tool may.")
        kind = TYPES.get(ast.unparse(parameter.annotation)) if parameter.annotation else None
        if kind is None:
            raise ToolError(f"The parameter {parameter.arg} needs a type: {', '.join(TYPES)}.")
        try:
            value = ... if default is None else ast.literal_eval(default)
        except (ValueError, TypeError):
            value = None
        if not (value is ... or isinstance(value, str | int | float)):
            raise ToolError(f"The default of {parameter.arg} must be a plain value of its type.")
        parameters[parameter.arg] = (kind, value)
    about = " ".join((ast.get_docstring(function) or "").split())[:400]
    return Signature.of(function.name, about, "", parameters)


def primitive_calls(node: ast.AST, *, looped: bool = False) -> Iterator[str]:
    """The primitives that it calls, inner calls first, with a star on those inside a loop."""
    for child in ast.iter_child_nodes(node):
        once = child is getattr(node, "iter", None) or isinstance(child, ast.comprehension)
        yield from primitive_calls(child, looped=looped or (isinstance(node, _LOOPS) and not once))
    if (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Name)
        and node.func.id in PRIMITIVES
    ):
        yield node.func.id + "*" * looped


def _fault_in(node: ast.AST) -> str | None:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Name(id="__import__"):
            return "It may import nothing. The primitives are there already."
        case ast.ExceptHandler(type=caught):
            names = (
                {each.id for each in ast.walk(caught) if isinstance(each, ast.Name)}
                if caught
                else None
            )
            if names is None or names & {"Exception", "BaseException"}:
                return "A blanket `except` would hide failures. A primitive raises ValueError."
        case ast.Call(func=ast.Name(id="reason_over_frames"), args=unnamed, keywords=named):
            modes = [*unnamed[2:], *(each.value for each in named if each.arg == "mode")]
            if any(getattr(mode, "value", None) != "observe" for mode in modes):
                return 'It may reason only with mode="observe".'
    return None
