"""These tests check quantisation on the vector unit."""

import numpy as np
import pytest

from support import formats
from support.formats import rounded
from support.kernel_builder import enum
from support.op_table import covers, on
from support.vector import SHAPE, tile


def per_row(k, values):
    return k.tile("f32", (8, 1), (5, 1), "dn", values=values)


@covers("tquant")
def test_quantise(k, op, dtype):
    for kind, target in [("INT8_SYM", "i8"), ("INT8_ASYM", "u8")]:
        # Halves make ties, and the scales take some results past both ends.
        src, dst = tile(k, dtype, k.random.integers(-200, 200, SHAPE) / 2), tile(k, target)
        scale = per_row(k, k.random.choice([0.3, 1, 3], (8, 1)))
        offset = per_row(k, k.random.integers(0, 200, (8, 1))) if target == "u8" else None
        k.op(op, [src, scale, offset], [dst], quant_type=enum("quant_type", kind))
        exact = rounded(
            rounded(src.valid.values * scale.valid.values, "f32") + (offset.valid.values if offset else 0), "f32"
        )
        dst.valid.expect(rounded(np.rint(exact), target, saturate=True))
        if k.arch == "a3":
            src.valid.expect_garbage()
            # On their way, the results pass through src as f16, at half its pitch.
            src.as_type("f16")[64 * np.arange(5)[:, None] + np.arange(41)].expect_garbage()
    k.check()


@covers("tdequant")
def test_dequantise(k, op, dtype):
    src, dst = tile(k, dtype), tile(k, "f32")
    scale, offset = (per_row(k, k.numbers("f32", (8, 1))) for _ in range(2))
    k.op(op, [src, scale, offset], [dst])
    dst.valid.expect(rounded(src.valid.values - offset.valid.values, "f32") * scale.valid.values)
    k.check()


def mx_encoding(values, target, rule, axis):
    """The shared exponents and the elements, by the OCP MX standard or with NVIDIA's scale, which rounds up."""
    lines = values if axis == 1 else values.T
    groups = lines.reshape(len(lines), -1, 32)
    greatest, limit = abs(groups).max(2), formats.limits(target)[1]
    powers = (
        np.floor(np.log2(greatest)) - np.floor(np.log2(limit)) if rule == "ocp" else np.ceil(np.log2(greatest / limit))
    )
    powers = np.maximum(powers, -127)
    elements = rounded(groups / 2 ** powers[..., None], target, saturate=True).reshape(lines.shape)
    powers = np.nan_to_num(powers, nan=128)
    elements = np.nan_to_num(elements, nan=limit if formats.is_packed(target) else np.nan)
    return (powers + 127, elements) if axis == 1 else (powers.T + 127, elements.T)


@covers("tquant.mx")
def test_mx(k, op, dtype):
    targets = [("MXFP8", "f8E4M3FN", "u8", 1)] + [("MXFP4_E2M1", "f4E2M1x2", "f4E2M1x2", 2)] * (dtype != "f32")
    values = k.numbers(dtype, (65, 96)) * 2.0 ** k.random.integers(-6, 6, (65, 1))
    values[:32, :32] = 0
    values[40, 40] = np.nan
    src = k.tile(dtype, (65, 96), (64, 64), values=values)
    for kind, target, stored, per_byte in targets:
        for rule, axis, interleave in [("ocp", 1, False), ("nv", 1, False), ("ocp", 0, False), ("nv", 0, True)]:
            exponents, elements = mx_encoding(src.valid.values, target, rule, axis)
            if interleave:
                exponents = exponents.T.reshape(1, -1)
            dst = k.tile(stored, (64, 96 // per_byte), (64, 64 // per_byte))
            shared = k.tile("u8", (max(len(exponents), 2), 192 if interleave else 96), exponents.shape)
            workspace = [k.tile(dtype, (2, 96), (2, 64)), k.tile(dtype, (1, 128))]
            k.op(
                op,
                [src],
                [dst, shared, *workspace],
                quant_type=enum("quant_type", kind),
                quantScaleAlg=enum("quant_scale_alg", rule),
                grpAxis=enum("mx_group_axis", f"axis{axis}"),
                interleave=interleave,
            )
            dst.valid.expect_bits(formats.encode(elements, target))
            shared.valid.expect(exponents)
            for part in workspace[axis == 0 :]:
                part.expect_garbage()
            if axis == 0:
                greatest = abs(src.valid.values).reshape(2, 32, 64).max(1)
                if (dtype, rule) == ("f16", "ocp"):
                    workspace[0].valid.expect_bits(formats.encode(greatest, "f32") >> 16)
                else:
                    workspace[0].valid.expect(greatest)
            if dtype != "f32":
                src.expect(np.where((np.arange(65) < 64)[:, None] & (np.arange(96) >= 64), 0, src.values))
    k.check()


def quantise_with_fractals(k, mode, rule):
    src = k.tile("f32", (32, 128), values=k.numbers("f32", (32, 128)) * 2.0 ** k.random.integers(-9, 9, (32, 128)))
    dst, flat, fractals = k.tile("u8", (32, 128)), k.tile("u8", (1, 128)), k.tile("u8", (1, 128))
    workspace = [k.tile("f32", (1, 128)) for _ in range(2)]
    k.op(
        "tquant.mx",
        [src],
        [dst, flat, *workspace, fractals],
        quant_type=enum("quant_type", "MXFP8"),
        storeMode=enum("vec_store_mode", mode),
        quantScaleAlg=enum("quant_scale_alg", rule),
    )
    exponents, elements = mx_encoding(src.values, "f8E4M3FN", rule, 1)
    dst.expect_bits(formats.encode(elements, "f8E4M3FN"))
    flat.expect(exponents.ravel())
    fractals.expect(exponents.reshape(2, 16, 2, 2).transpose(0, 2, 1, 3).ravel())
    for part in workspace:
        part.expect_garbage()


@on("a5")
def test_the_fused_form_also_writes_exponents_as_fractals(k):
    quantise_with_fractals(k, "nz", "ocp")
    k.check()


@on("a5")
@pytest.mark.parametrize("mode, rule, message", [("nd", "ocp", "storeMode"), ("nz", "nv", "ocp scale")])
def test_fused_forms_that_the_library_lacks(k, mode, rule, message):
    quantise_with_fractals(k, mode, rule)
    k.check_finding("invalid-ir", message)
