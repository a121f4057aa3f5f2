"""ptosim's stand-in for the vendor's torch_npu. It gives CPU PyTorch an `npu` device, which simulates kernels."""

from collections.abc import Callable
from typing import Any


def _autoload() -> None:
    """PyTorch looks this up as it is imported, which may be by the next line. Importing this package does the work."""


import torch  # noqa: E402

from torch_npu import _backend, _vendor_ops  # noqa: E402

__version__ = torch.__version__.partition("+")[0]

torch.utils.rename_privateuse1_backend("npu")
_backend.load()

from torch_npu import _C, npu  # noqa: E402, F401

torch._register_device_module("npu", npu)
torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
_vendor_ops.fill_namespace(torch.ops.npu)


def __getattr__(name: str) -> Callable[..., Any]:
    if not name.lstrip("_").startswith("npu_"):
        raise AttributeError(f"ptosim's torch_npu lacks {name}")
    return _vendor_ops.find(name)
