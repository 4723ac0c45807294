"""Fill a dataclass from a YAML mapping, checking each value against its annotation."""

import dataclasses
import math
import types
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from scenarios.document import Node

T = TypeVar("T")

# Bounds, for use after the unit: Annotated[float, "V", POSITIVE]
POSITIVE = object()
NOT_NEGATIVE = object()


def keys(cls: Any, *, skip: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The required and the optional keys of a dataclass."""
    fields = [f for f in dataclasses.fields(cls) if f.init and f.name not in skip]
    missing = dataclasses.MISSING
    required = [f.name for f in fields if f.default is missing and f.default_factory is missing]
    return required, [f.name for f in fields if f.name not in required]


def read_settings(cls: type[T], node: Node, **given: Any) -> T:
    return build(cls, node.fields(*keys(cls, skip=given)), node, **given)


def build(cls: type[T], fields: Mapping[str, Node], node: Node, /, **given: Any) -> T:
    """From those of the fields that the class has."""
    hints = get_type_hints(cls, include_extras=True)
    values = {key: _value(hints[key], field) for key, field in fields.items() if key in hints}
    try:
        return cls(**{**given, **values})
    except ValueError as error:
        node.fail(str(error))


def check_value(value: Any, hint: Any, name: str) -> None:
    """For a value that was stored, not typed. Raises ValueError unless it fits its annotation."""
    if not _fits(value, hint, name):
        problem = "is missing" if value is None else f"cannot be {value!r:.60}"
        raise ValueError(f"{name} {problem}")


def _fits(value: Any, hint: Any, name: str) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return any(_fits(value, choice, name) for choice in arguments)
    if origin is Annotated:
        return _fits(value, arguments[0], name) and not (
            (POSITIVE in arguments and value <= 0) or (NOT_NEGATIVE in arguments and value < 0)
        )
    if hint in (float, int):
        return type(value) in (hint, int) and math.isfinite(value)
    if not isinstance(value, origin or hint):
        return False
    if dataclasses.is_dataclass(hint):
        for key, own in get_type_hints(hint, include_extras=True).items():
            check_value(getattr(value, key), own, f"{name}: {key}")
    if origin in (dict, Mapping):
        return all(_fits(item, arguments[1], name) for item in value.values())
    return origin not in (list, tuple) or all(_fits(item, arguments[0], name) for item in value)


def _value(hint: Any, node: Node) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return _value(arguments[0], node)  # `X | None`
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:], node)
    if origin is Literal:
        choices = {str(choice): choice for choice in arguments}
        return choices[node.choice(choices, "value")]
    if origin in (dict, Mapping):
        return {
            _value(arguments[0], Node(key, entry.where, node.key)): _value(arguments[1], entry)
            for key, entry in node.entries().items()
        }
    if origin is tuple:
        return tuple(_value(arguments[0], item) for item in node.items())
    if isinstance(hint, type) and hint is not Node and dataclasses.is_dataclass(hint):
        return read_settings(hint, node)
    readers: dict[type, Any] = {
        bool: node.boolean,
        int: lambda: node.integer(low=-(2**63)),
        float: node.number,
        str: node.text,
    }
    return node if hint is Node else readers[hint]()


def _annotated(kind: Any, notes: tuple[Any, ...], node: Node) -> float:
    if kind is int:
        return node.integer(low=1 if POSITIVE in notes else 0)
    unit = notes[0]
    if POSITIVE in notes:
        return node.positive(unit)
    return node.quantity(unit, low=0) if NOT_NEGATIVE in notes else node.quantity(unit)
