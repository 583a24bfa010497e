"""Questions, results and statuses as libparity's own tables describe them, through parity_tables.h."""

import ctypes
import dataclasses
import enum
import functools
import json
import math
import typing
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, TypeVar

from ._library import library
from .results import Result, Status

T = TypeVar("T")


class Member(NamedTuple):
    """Of a question. Only an option has a notation."""

    name: str
    offset: int
    notation: str = ""
    help: str = ""


def _load(write: Callable[[ctypes.c_char_p], object]) -> Any:
    text = ctypes.c_char_p()
    write(text)
    try:
        return json.loads((text.value or b"").decode(errors="replace"))
    finally:
        library().parity_json_free(text)


@functools.cache
def _tables() -> Any:
    return _load(lambda text: library().parity_tables_json(text))


@functools.cache
def members() -> dict[str, Member]:
    rows = _tables()["members"]
    return {row["name"]: Member(**{key: row[key] for key in Member._fields if key in row}) for row in rows}


def new_struct(name: Literal["question", "result", "status"]) -> Any:
    """Zeroed, but for its size."""
    size = _tables()["sizes"][name]
    return (ctypes.c_size_t * math.ceil(size / ctypes.sizeof(ctypes.c_size_t)))(size)


def _class_in(hint: Any) -> Any:
    """The dataclass or enum that a type such as `tuple[Scale, ...] | None` is made of, if any."""
    if dataclasses.is_dataclass(hint) or isinstance(hint, enum.EnumMeta):
        return hint
    return next(filter(None, map(_class_in, typing.get_args(hint))), None)


@functools.cache
def _classes_of_fields(kind: Any) -> dict[str, Any]:
    return {name: _class_in(hint) for name, hint in typing.get_type_hints(kind).items()}


def _value(value: Any, kind: Any = None) -> Any:
    if isinstance(value, list):
        return tuple(_value(item, kind) for item in value)
    if isinstance(value, dict):
        return _record(kind, value) if kind else SimpleNamespace(**{key: _value(value[key]) for key in value})
    return math.nan if value is None else kind(value) if kind else value


def _record(kind: type[T], keys: dict[str, Any]) -> T:
    """Every key becomes an attribute, declared or not. A field with no key has its default, or None."""
    classes = _classes_of_fields(typing.cast(Any, kind))
    record = kind(
        **{field.name: None for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING}
    )
    vars(record).update((key, _value(value, classes.get(key))) for key, value in keys.items())
    return record


def result(struct: Any) -> Result:
    return result_of_json(_load(lambda text: library().parity_result_json(struct, text)))


def result_of_json(keys: dict[str, Any]) -> Result:
    return _record(Result, keys)


def status(struct: Any) -> Status:
    return _record(Status, _load(lambda text: library().parity_status_json(struct, text)))
