"""The vendor's own ops, which tests use as references. Those here are computed from their definitions."""

import unittest
from collections.abc import Callable
from typing import Any, NoReturn

import torch


class MissingVendorOp(unittest.SkipTest):
    """A test has called a vendor op that ptosim lacks. pytest and unittest skip that test."""


def npu_swiglu(input: torch.Tensor, dim: int = -1) -> torch.Tensor:
    if input.size(dim) % 2 != 0:
        raise RuntimeError(f"npu_swiglu splits dimension {dim} in two, and that has {input.size(dim)} elements")
    gate, value = input.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * value).to(input.dtype)


def npu_rms_norm(input: torch.Tensor, gamma: torch.Tensor, epsilon: float = 1e-6) -> tuple[torch.Tensor, torch.Tensor]:
    wide = input.float()
    rstd = torch.rsqrt(wide.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (wide * rstd * gamma.float()).to(input.dtype), rstd


FLOAT4_E2M1 = 296  # torch_npu's number for that type.


def npu_dynamic_mx_quant(
    input: torch.Tensor,
    *,
    axis: int = -1,
    round_mode: str = "rint",
    dst_type: Any = FLOAT4_E2M1,
    block_size: int = 32,
    scale_alg: int | None = 0,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns MXFP4's codes, two in a byte with the first in the low half, and each block's exponent, in pairs."""
    is_usual = (round_mode, dst_type, block_size, scale_alg or 0) == ("rint", FLOAT4_E2M1, 32, 0)
    values = input.cpu().float()
    if not is_usual or axis not in (-1, input.dim() - 1) or input.size(-1) % 32 != 0 or not values.isfinite().all():
        raise MissingVendorOp("ptosim has torch_npu.npu_dynamic_mx_quant only for finite rows of whole MXFP4 blocks")
    blocks = values.unflatten(-1, (-1, 32))
    # The greatest power of two in a block becomes 4, which is the greatest that the type has.
    exponents = ((blocks.abs().amax(-1, keepdim=True).view(torch.int32) >> 23) - 2).clamp(min=0)
    sizes = blocks.abs() * ((254 - exponents) << 23).view(torch.float32)
    # A code counts the midpoints between the type's values that lie below the size, and a tie goes to the even code.
    codes = blocks.signbit().to(torch.uint8) * 8
    for code, midpoint in enumerate((0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5)):
        codes += sizes >= midpoint if code % 2 else sizes > midpoint
    codes = codes.flatten(-2)
    scales = torch.nn.functional.pad(exponents.squeeze(-1), (0, blocks.size(-2) % 2)).to(torch.uint8)
    return (codes[..., ::2] | codes[..., 1::2] << 4).to(input.device), scales.unflatten(-1, (-1, 2)).to(input.device)


_MODELLED: list[Callable[..., Any]] = [npu_swiglu, npu_rms_norm, npu_dynamic_mx_quant]
OPS = {op.__name__: op for op in _MODELLED}


def find(name: str) -> Callable[..., Any]:
    """Returns the op of this name. One that ptosim lacks raises only when it is called, so that it can be imported."""

    def missing(*args: object, **kwargs: object) -> NoReturn:
        __tracebackhide__ = True
        raise MissingVendorOp(f"ptosim lacks the vendor's op torch_npu.{name}")

    return OPS.get(name, missing)


def fill_namespace(namespace: Any) -> None:
    """Makes torch.ops.npu have the vendor's ops too, beside any that an extension registers there."""
    registered = type(namespace).__getattr__

    def look_up(self: Any, name: str) -> Any:
        try:
            return registered(self, name)
        except AttributeError:
            if not name.startswith("npu_"):
                raise
            return find(name)

    namespace.__class__ = type("NpuOps", (type(namespace),), {"__getattr__": look_up})
