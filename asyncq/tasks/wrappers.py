"""The parameters that a caller must supply, when a function is wrapped.

`inspect.signature` reports those of the innermost function. But a partial or a decorator may
supply some of them itself, such as a database connection.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from inspect import Parameter, Signature
from types import FunctionType
from typing import Any
lazy import ast

from asyncq.values.signatures import plain_signature

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
# The default of a parameter that a wrapper fills in if the caller does not.
SUPPLIED: Any = sentinel("SUPPLIED")


def signature_of(fn: Callable[..., Any]) -> Signature:
    if isinstance(fn, partial):
        return plain_signature(partial(_having(signature_of(fn.func)), *fn.args, **fn.keywords))
    if inspect.ismethod(fn):
        return plain_signature(partial(_having(signature_of(fn.__func__)), fn.__self__))
    inner = getattr(fn, "__wrapped__", None)
    if inner is None or not isinstance(fn, FunctionType) or _declares_signature(fn, inner):
        return plain_signature(fn)
    own, wrapped = plain_signature(fn, follow_wrapped=False), signature_of(inner)
    if not any(p.kind in _VARIADIC for p in own.parameters.values()):
        return own
    return _seen_through(fn, own, wrapped)


def takes_names(fn: Callable[..., Any], names: list[str]) -> bool:
    """False if a wrapper takes its arguments only by position, or has other names for them."""
    if not isinstance(fn, FunctionType) or not (inner := getattr(fn, "__wrapped__", None)):
        return True
    own = plain_signature(fn, follow_wrapped=False)
    try:
        own.bind(**dict.fromkeys(names))
    except TypeError:
        return False
    star = next((p.name for p in own.parameters.values() if p.kind is p.VAR_POSITIONAL), None)
    for node in ast.walk(_source_of(fn)) if star else ():
        match node:
            case ast.Subscript(ast.Name(name)) if name == star:
                return False
            case ast.Call(_, [*_, ast.Starred(ast.Name(name)), _]) if name == star:
                return False
    return not (star and hasattr(inner, "__wrapped__")) or takes_names(
        inner, list(signature_of(inner).parameters)
    )


def innermost(fn: Any) -> Any:
    """The function whose annotations describe the parameters."""
    if isinstance(fn, partial):
        return innermost(fn.func)
    if inner := getattr(fn, "__wrapped__", None) or getattr(fn, "__func__", None):
        return innermost(inner)
    return fn if inspect.isroutine(fn) or inspect.isclass(fn) else type(fn).__call__


def _having(signature: Signature) -> Callable[..., None]:
    def stand_in() -> None: ...

    vars(stand_in)["__signature__"] = signature
    return stand_in


def _declares_signature(wrapper: FunctionType, inner: object) -> bool:
    return vars(wrapper).get("__signature__") not in (None, getattr(inner, "__signature__", None))


def _seen_through(wrapper: FunctionType, own: Signature, wrapped: Signature) -> Signature:
    """For a wrapper that passes on `*args` or `**kwargs`, only its source tells what it adds."""
    parameters = dict(wrapped.parameters)
    positional = [name for name, p in parameters.items() if p.kind in _POSITIONAL]
    tree = _source_of(wrapper)
    calls = list(_passing_calls(tree, wrapper))
    supplied = [_supplied(call, own, positional) for call in calls]
    for name in set.intersection(*supplied) if supplied else ():
        parameters.pop(name, None)
    for name in _keys_set(tree, own).union(*supplied) & parameters.keys():
        if parameters[name].default is Parameter.empty:
            parameters[name] = parameters[name].replace(default=SUPPLIED)
    passed_on = {name for call in calls for name in _names_in(call)}
    for_itself = {n: p for n, p in own.parameters.items() if p.kind in _POSITIONAL and calls}
    parameters = {n: p for n, p in for_itself.items() if n not in passed_on} | parameters
    listed = list(parameters.values())
    for n, parameter in enumerate(listed):  # what comes after an optional one must be named
        if parameter.default is SUPPLIED and any(p.default is p.empty for p in listed[n:]):
            listed[n] = parameter.replace(kind=Parameter.KEYWORD_ONLY)
    listed += [
        p for p in own.parameters.values() if p.kind is p.KEYWORD_ONLY and p.name not in parameters
    ]
    return wrapped.replace(parameters=sorted(listed, key=lambda p: p.kind))


def _source_of(wrapper: FunctionType) -> ast.AST:
    with suppress(OSError, SyntaxError):
        return ast.parse(textwrap.dedent(inspect.getsource(wrapper.__code__)))
    return ast.Pass()  # without its source, it is taken to pass everything on


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _passing_calls(tree: ast.AST, wrapper: FunctionType) -> Iterator[ast.Call]:
    """Its calls of the wrapped function, also by way of something like `to_thread`."""
    names = set()
    for name, cell in zip(wrapper.__code__.co_freevars, wrapper.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is empty
            names |= {name} if cell.cell_contents is vars(wrapper)["__wrapped__"] else set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            for n, part in enumerate([node.func, *node.args]):
                passes_on = any(isinstance(arg, ast.Starred) for arg in node.args[n:]) or any(
                    keyword.arg is None for keyword in node.keywords
                )
                if isinstance(part, ast.Name) and part.id in names and passes_on:
                    yield ast.Call(part, node.args[n:], node.keywords)


def _supplied(call: ast.Call, own: Signature, positional: list[str]) -> set[str]:
    """The parameters for which the call passes something that the wrapper was not given."""
    stars = [n for n, arg in enumerate(call.args) if isinstance(arg, ast.Starred)]
    before, after = (
        (call.args[: stars[0]], call.args[stars[-1] + 1 :]) if stars else (call.args, [])
    )
    passed = [
        *zip(positional, before, strict=False),
        *zip(reversed(positional), reversed(after), strict=False),
        *((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg),
    ]
    given = {name for name, p in own.parameters.items() if p.kind is not p.VAR_KEYWORD}
    return {name for name, value in passed if given.isdisjoint(_names_in(value))}


def _keys_set(tree: ast.AST, own: Signature) -> set[str]:
    """The names that it puts into its `**kwargs`, in any of the usual ways."""
    keys = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(mapping), ast.Constant(str(key)), ast.Store()) | ast.Call(
                ast.Attribute(ast.Name(mapping), "setdefault"), [ast.Constant(str(key)), _]
            ) if mapping in own.parameters:
                keys.add(key)
            case ast.Call(ast.Attribute(ast.Name(mapping), "update")) if mapping in own.parameters:
                keys.update(keyword.arg for keyword in node.keywords if keyword.arg)
            case ast.Dict() if not _names_in(node).isdisjoint(own.parameters) and None in node.keys:
                keys.update(str(key.value) for key in node.keys if isinstance(key, ast.Constant))
    return keys
