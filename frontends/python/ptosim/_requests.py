"""From a call's parameters to the library's request."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Union

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Form, add_array
from .lib import _core

AnyPath = Union[str, "os.PathLike[str]"]
Value = Union[ArrayLike, "os.PathLike[str]", None]
Args = Union[Sequence[Value], Mapping[str, Value]]


class Options(TypedDict, total=False):
    """The options of the command line that have these names. None leaves one at its default."""

    arch: Literal["a3", "a5", "a2", "a2a3"] | None
    chip: AnyPath | None
    part: int | None
    entry: str | Sequence[str] | None
    kind: Literal["vector", "cube", "mixed"] | None
    block_dim: int | None
    ranks: int | None
    counts: Mapping[str, int] | None
    seed: int | None
    sync: Literal["as-written", "auto"] | None
    strict: bool | None
    werror: bool | None
    max_instructions: int | None
    max_file_size: int | None
    max_nesting: int | None
    max_ops: int | None
    max_buffer_size: int | None
    max_blocks: int | None
    include_dirs: Sequence[AnyPath] | None
    defines: Sequence[str] | None
    std: str | None
    pto_isa: AnyPath | None


def is_text(kernel: AnyPath) -> bool:
    return isinstance(kernel, str) and ("\n" in kernel or "func.func " in kernel)


def encoded(text: AnyPath) -> bytes:
    data = os.fsencode(text)
    if b"\0" in data:
        raise ValueError(f"{text!r} holds a null character")
    return data


def request_for(command: str, kernel: AnyPath) -> _core.Request:
    if is_text(kernel):
        return _core.Request(command, b"<string>", str(kernel))
    return _core.Request(command, encoded(kernel), None)


def listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, (str, os.PathLike)) else list(values)


def whole(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; expected a whole number") from None


def set_options(request: _core.Request, options: Mapping[str, Any]) -> None:
    flags = {"include_dirs": b"-I", "defines": b"-D", "std": b"-std=", "pto_isa": b"--pto-isa="}
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"there is no option {name}; expected one of {', '.join(Options.__annotations__)}")
        if value is None:
            continue
        if name in flags:
            if "" in listed(value):
                raise ValueError(f"{name} holds an empty string")
            request.compiler_flags += [flags[name] + encoded(each) for each in listed(value)]
        elif name == "chip":
            request.set_chip(encoded(value))
        elif name == "entry":
            request.entries = listed(value)
        elif name == "counts":
            for buffer, count in dict(value).items():
                request.add_count(buffer, whole(f"the count of {buffer}", count))
        elif name in ("strict", "werror"):
            setattr(request, name, bool(value))
        else:
            getattr(request, f"set_{name}")(str(value) if name in ("arch", "kind", "sync") else whole(name, value))


def set_arguments(request: _core.Request, args: Args | None) -> dict[str, Form]:
    """Returns the form of each array, by the name that it was given with."""
    if isinstance(args, (list, tuple)):
        args = {f"v{position}": value for position, value in enumerate(args, 1)}
    if not isinstance(args, Mapping) and args is not None:
        raise TypeError(f"args is {type(args).__name__}; expected a list in the order of the parameters, or a dict")
    forms = {}
    for name, value in (args or {}).items():
        if not isinstance(name, str):
            raise TypeError(f"args has the key {name!r}; expected a name, such as 'v1'")
        if isinstance(value, os.PathLike):
            request.arguments += [(name, b"@" + encoded(value))]
        elif isinstance(value, str):
            request.arguments += [(name, encoded(value))]
        elif value is not None and np.ndim(value) > 0:
            forms[name.removeprefix("%")] = add_array(request, name, np.asarray(value))
        elif value is not None:
            number = np.asarray(value).item()
            if not isinstance(number, (int, float)):
                raise TypeError(f"{name} is {value!r}; expected an array, a number, a string or a path")
            request.arguments += [(name, repr(int(number) if isinstance(number, bool) else number).encode())]
    return forms
