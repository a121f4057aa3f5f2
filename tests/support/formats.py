"""This module encodes and decodes the element types, following their definitions and not ptosim's code.

The definitions are IEEE 754, the OCP 8-bit and MX standards, and Huawei's HiFloat8 paper.
A value is a float64 or an int64, and its bits are an unsigned integer of the type's size.
"""

import numpy as np

INTEGERS = {f"{sign}{bits}": np.dtype(f"{sign}{bits // 8}") for sign in "iu" for bits in (8, 16, 32, 64)}
IN_IR = {
    "i4x2": "i4",
    **{name: f"!pto.{name}" for name in ("hif8", "f8E8M0", "f4E2M1x2", "f4E1M2x2")},
    **{f"u{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
}


def hif8_value(code):
    sign, digits = -1 if code >> 7 else 1, f"{code & 0x7F:07b}"
    if digits.startswith("0000"):
        return sign * 2.0 ** (int(digits, 2) - 23) if int(digits, 2) else (np.nan if code else 0.0)
    if digits == "1101111":
        return sign * np.inf
    dot, width = next(
        pair for pair in [("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0)] if digits.startswith(pair[0])
    )
    exponent, mantissa = digits[len(dot) : len(dot) + width], digits[len(dot) + width :]
    power = (-1 if exponent[0] == "1" else 1) * int("1" + exponent[1:], 2) if width else 0
    return sign * 2.0**power * (1 + int(mantissa, 2) / 2 ** len(mantissa))


def with_signs(magnitudes):
    return np.concatenate([magnitudes, -np.array(magnitudes, float)])


E4M3 = with_signs([m / 512 if e == 0 else (8 + m) * 2.0 ** (e - 10) for e in range(16) for m in range(8)])
E4M3[[0x7F, 0xFF]] = np.nan
with np.errstate(invalid="ignore"):
    # The value of each code.
    TABLES = {
        "f16": np.arange(1 << 16, dtype="u2").view("f2").astype(float),
        "bf16": (np.arange(1 << 16, dtype="u4") << 16).view("f4").astype(float),
        "f8E4M3FN": E4M3,
        "f8E4M3": E4M3,
        "f8E5M2": (np.arange(256, dtype="u2") << 8).view("f2").astype(float),
        "f8E8M0": np.append(2.0 ** np.arange(-127, 128), np.nan),
        "hif8": np.array([hif8_value(code) for code in range(256)]),
        "f4E2M1x2": with_signs([0, 0.5, 1, 1.5, 2, 3, 4, 6]),
        "f4E1M2x2": with_signs(np.arange(8) / 4),
        "i4x2": np.r_[0:8, -8:0],
    }
NAN_CODES = {
    "f16": 0x7E00,
    "bf16": 0x7FC0,
    "f8E4M3FN": 0x7F,
    "f8E4M3": 0x7F,
    "f8E5M2": 0x7E,
    "f8E8M0": 0xFF,
    "hif8": 0x80,
}
# The bits of the mantissa, and the least exponent of a normal number.
PRECISIONS = {
    "f32": (23, -126),
    "f16": (10, -14),
    "bf16": (7, -126),
    "f8E4M3FN": (3, -6),
    "f8E4M3": (3, -6),
    "f8E5M2": (2, -14),
    "hif8": (3, -22),
    "f4E2M1x2": (1, 0),
    "f4E1M2x2": (2, 0),
}
TO_WHOLE = {
    "RINT": np.rint,
    "ROUND": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ODD": lambda x: np.where((x != np.trunc(x)) & (np.trunc(x) % 2 == 0), np.trunc(x) + np.sign(x), np.trunc(x)),
}


def is_float(dtype):
    return dtype[0] not in "iu"


def is_packed(dtype):
    return dtype.endswith("x2")


def size(dtype):
    if dtype in INTEGERS:
        return INTEGERS[dtype].itemsize
    return {"f16": 2, "bf16": 2, "f32": 4, "f64": 8}.get(dtype, 1)


def storage(dtype):
    return np.dtype(f"u{size(dtype)}")


def limits(dtype):
    """The least and the greatest finite value."""
    if dtype in INTEGERS:
        return np.iinfo(INTEGERS[dtype]).min, np.iinfo(INTEGERS[dtype]).max
    if dtype == "f32":
        return float(np.finfo("f4").min), float(np.finfo("f4").max)
    finite = TABLES[dtype][np.isfinite(TABLES[dtype])]
    return finite.min(), finite.max()


def rounded(values, dtype, mode="RINT", saturate=False):
    """The values as the type holds them. Integers wrap, unless they are to saturate."""
    if not is_float(dtype):
        return np.clip(values, *limits(dtype)) if saturate else decode(encode(values, dtype), dtype)
    if dtype == "f64":
        return np.asarray(values, float)
    exact = np.asarray(values, np.longdouble)
    most = limits(dtype)[1]
    if saturate or is_packed(dtype):
        exact = np.clip(exact, -most, most)
    bits, least = PRECISIONS[dtype]
    exponent = np.maximum(np.frexp(exact)[1] - 1, least)
    if dtype == "hif8":
        bits = np.select([exponent < -15, abs(exponent) > 7, abs(exponent) > 3], [0, 1, 2], 3)
    step = np.ldexp(np.longdouble(1), exponent - bits)
    result = (TO_WHOLE[mode](exact / step) * step).astype(float)
    stays_finite = np.isfinite(exact) & {"TRUNC": True, "ODD": True, "FLOOR": exact > 0, "CEIL": exact < 0}.get(
        mode, False
    )
    beyond = np.where(stays_finite, most, np.nan if dtype.startswith("f8E4M3") else np.inf)
    return np.where(np.abs(result) > most, np.copysign(beyond, result), result)


def decode(bits, dtype):
    """A packed type gives two columns for each byte, the low half first."""
    bits = np.asarray(bits, storage(dtype))
    if is_packed(dtype):
        bits = np.stack([bits & 15, bits >> 4], -1).reshape(*bits.shape[:-1], -1)
    if dtype in TABLES:
        return TABLES[dtype][bits]
    return bits.view(f"f{size(dtype)}").astype(float) if is_float(dtype) else bits.view(INTEGERS[dtype]).astype("i8")


def encode(values, dtype):
    """Floats round to nearest even, and every NaN becomes the positive quiet one."""
    values = np.asarray(values)
    if not is_float(dtype):
        codes = values.astype("i8").astype(storage(dtype))
    elif dtype not in TABLES:
        codes = np.where(np.isnan(values), np.nan, values).astype(f"f{size(dtype)}").view(storage(dtype))
    else:
        values = values if dtype == "f8E8M0" else rounded(values, dtype)
        table = TABLES[dtype]
        half = len(table) if dtype == "f8E8M0" else len(table) // 2
        ascending = np.argsort(table[:half])
        codes = ascending[np.minimum(np.searchsorted(table[ascending], np.abs(values)), half - 1)]
        codes = codes + half * (values < 0 if dtype == "hif8" else np.signbit(values))
        codes = np.where(np.isnan(values), NAN_CODES.get(dtype, 0), codes).astype(storage(dtype))
    return (codes[..., 0::2] & 15) | (codes[..., 1::2] << 4) if is_packed(dtype) else codes
