"""Checks a composite tool's untrusted code without running it, and reads its signature and calls.

Each check raises ToolError with a message that tells the author what to change. Code that passes
is still untrusted, and only ever runs in `sandbox`.
"""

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

_PARAMETER_TYPES: dict[str, Any] = {"str": ShortText, "int": int, "float": float, "bool": bool}
_RESERVED_NAMES = (*PRIMITIVES, ANSWER, CONTEXT)
_MAX_CODE_LENGTH = 20_000
_MAX_DESCRIPTION_LENGTH = 400
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def parse_tool(code: str) -> ast.FunctionDef:
    """Return the one function that the code defines. Raises ToolError for the first broken rule."""
    # The parser runs outside the sandbox, so the size of its input is limited first.
    if len(code) > _MAX_CODE_LENGTH:
        raise ToolError(f"It is longer than {_MAX_CODE_LENGTH:,} characters.")
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ToolError(f"It is not valid Python: {error}.") from error
    for node in ast.walk(module):
        _check_node(node)
    function = _single_function(module)
    if not ast.get_docstring(function):
        raise ToolError("It needs a docstring, which tells the agent what it is for.")
    # A tool must not shadow a built-in call, or a private name that the sandbox defines.
    if function.name in _RESERVED_NAMES or function.name.startswith("_"):
        raise ToolError(f"It cannot be named {function.name}.")
    return function


def signature_of(function: ast.FunctionDef) -> Signature:
    """Return a tool's signature. Raises ToolError for a parameter that breaks a rule."""
    declared = function.args
    # An agent passes every argument by name, so `*args`, `**kwargs` and `/` cannot work.
    if declared.vararg or declared.kwarg or declared.posonlyargs:
        raise ToolError("Each parameter must have a name of its own.")
    # `defaults` covers only the last positional parameters, so it is padded at the front.
    padding = [None] * (len(declared.args) - len(declared.defaults))
    defaults = [*padding, *declared.defaults, *declared.kw_defaults]

    parameters = {}
    for parameter, default in zip([*declared.args, *declared.kwonlyargs], defaults, strict=True):
        # A tool gathers evidence. One that takes the question could answer in the agent's place.
        if "question" in parameter.arg.casefold():
            raise ToolError(f"The parameter {parameter.arg} takes the question, which no tool may.")
        parameters[parameter.arg] = (_parameter_type(parameter), _default_value(parameter, default))

    docstring = ast.get_docstring(function) or ""
    description = " ".join(docstring.split())[:_MAX_DESCRIPTION_LENGTH]
    return Signature.create(function.name, about=description, parameters=parameters)


def primitive_calls(node: ast.AST, *, in_loop: bool = False) -> Iterator[str]:
    """Yield the names of the primitives that the code calls, with a `*` after those in a loop.

    A call comes after the calls in its arguments. The sequence is stored as the tool's
    fingerprint, so changing it would hide duplicates of the tools that projects already have.
    """
    for child in ast.iter_child_nodes(node):
        # The iterable that a loop runs over is evaluated once, and so is not inside the loop.
        runs_once = child is getattr(node, "iter", None) or isinstance(child, ast.comprehension)
        repeats = isinstance(node, _LOOPS) and not runs_once
        yield from primitive_calls(child, in_loop=in_loop or repeats)
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in PRIMITIVES:
            yield f"{name}*" if in_loop else name


def _check_node(node: ast.AST) -> None:
    """Refuse an import, a blanket `except`, and a request for the model to answer the question."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Name(id="__import__"):
            raise ToolError("It may import nothing. The primitives are there already.")
        case ast.ExceptHandler() if _catches_everything(node):
            raise ToolError(
                "A blanket `except` would hide failures. A primitive raises ValueError."
            )
        case ast.Call(func=ast.Name(id="reason_over_frames")) if not _only_observes(node):
            raise ToolError('It may reason only with mode="observe".')


def _catches_everything(handler: ast.ExceptHandler) -> bool:
    """Whether an `except` is bare or names Exception or BaseException, even within a tuple."""
    if handler.type is None:
        return True
    names = {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)}
    return "Exception" in names or "BaseException" in names


def _only_observes(call: ast.Call) -> bool:
    """Whether a call to `reason_over_frames` leaves `mode` out or passes the literal "observe"."""
    modes = call.args[2:] + [keyword.value for keyword in call.keywords if keyword.arg == "mode"]
    return all(isinstance(mode, ast.Constant) and mode.value == "observe" for mode in modes)


def _single_function(module: ast.Module) -> ast.FunctionDef:
    """Return the module's function. Other statements and decorators would run when it loads."""
    statements = module.body
    if ast.get_docstring(module) is not None:
        statements = statements[1:]
    match statements:
        case [ast.FunctionDef(decorator_list=[]) as function]:
            return function
    raise ToolError("It must be one plain function, and nothing else.")


def _parameter_type(parameter: ast.arg) -> Any:
    """Return a parameter's type. The annotation is looked up as text, and is never evaluated."""
    annotation = ast.unparse(parameter.annotation) if parameter.annotation else ""
    if annotation not in _PARAMETER_TYPES:
        allowed = ", ".join(_PARAMETER_TYPES)
        raise ToolError(f"The parameter {parameter.arg} needs a type: {allowed}.")
    return _PARAMETER_TYPES[annotation]


def _default_value(parameter: ast.arg, default: ast.expr | None) -> object:
    """Return a parameter's default, or `...` if it has none. Only literals are evaluated."""
    if default is None:
        return ...
    try:
        value = ast.literal_eval(default)
    except (ValueError, TypeError):
        value = None
    if value is ... or isinstance(value, str | int | float):
        return value
    raise ToolError(f"The default of {parameter.arg} must be a plain value of its type.")
