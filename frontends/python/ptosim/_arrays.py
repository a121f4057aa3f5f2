"""Between NumPy's arrays and the bytes of a buffer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lib import _core

Array = NDArray[Any]

_NUMPY_TYPES = {
    f"{letter}{bits}": f"{word}{bits}"
    for letter, word in (("i", "int"), ("u", "uint"), ("f", "float"))
    for bits in (8, 16, 32, 64)
    if (letter, bits) != ("f", 8)
}
# The types of ml_dtypes are known by name, so that package is needed only by those who use it.
_PTO_TYPES = {
    **{name: dtype for dtype, name in _NUMPY_TYPES.items()},
    "bool": "u8",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e5m2": "f8E5M2",
    "float8_e8m0fnu": "f8E8M0",
}


@dataclass(frozen=True)
class Form:
    """How an array was given, and so how its buffer comes back."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def add_array(request: _core.Request, name: str, array: Array) -> Form:
    if array.dtype.name not in _PTO_TYPES:
        raise TypeError(f"the array for {name} holds {array.dtype}, which is no element type of PTO")
    if array.dtype.byteorder == ">":
        array = array.astype(array.dtype.newbyteorder("<"))
    request.add_array(name, _PTO_TYPES[array.dtype.name], array.tobytes())
    return Form(array.dtype, array.shape)


def array_from(ranks: list[_core.Contents], form: Form | None) -> Array:
    first = ranks[0]
    own = "uint8" if first.is_packed else _NUMPY_TYPES.get(first.dtype, "float32")
    form = form or Form(np.dtype(own), (-1,) if len(ranks) == 1 else (len(ranks), -1))
    widens = form.dtype == np.float32 and first.dtype != "f32"
    parts = [buffer.as_f32() if widens else buffer.data() for buffer in ranks]
    # Buffers that nobody gave end at the last element that their rank touched.
    size = max(map(len, parts))
    data = bytearray().join(part.ljust(size, b"\0") for part in parts)
    return np.frombuffer(data, form.dtype).reshape(form.shape)
