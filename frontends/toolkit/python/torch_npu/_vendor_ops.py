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


OPS: dict[str, Callable[..., Any]] = {"npu_swiglu": npu_swiglu, "npu_rms_norm": npu_rms_norm}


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
