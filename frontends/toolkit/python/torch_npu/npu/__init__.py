"""torch.npu: the simulated device. Every index names that one device, so a test for a shared machine runs as it is."""

import contextlib
import ctypes
import dataclasses
import types
from collections.abc import Iterator
from typing import NoReturn

import torch

from torch_npu._backend import runtime
from torch_npu.npu.random import *  # noqa: F401, F403
from torch_npu.npu.streams import *  # noqa: F401, F403
from torch_npu.npu.streams import Device, index_of

# The values of aclrtDevAttr and aclrtMemAttr.
CUBE_CORE_NUM, VECTOR_CORE_NUM, L2_CACHE_SIZE, HBM_MEM = 102, 201, 302, 1

# These steer how the vendor's own ops are computed. Here the CPU computes them, and tensors have no private format.
config = types.SimpleNamespace(allow_internal_format=False)
matmul = types.SimpleNamespace(allow_hf32=False)
conv = types.SimpleNamespace(allow_hf32=False)


def set_compile_mode(jit_compile: bool = False) -> None:
    """No op of the vendor's is compiled here, so either mode gives the same."""


@dataclasses.dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def init() -> None:
    """The device is ready once this module has been imported."""


def _is_in_bad_fork() -> bool:
    return False


def is_bf16_supported() -> bool:
    return True


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def device_count() -> int:
    return 1


def current_device() -> int:
    return index_of(None)


def set_device(device: Device) -> None:
    runtime.aclrtSetDevice(index_of(device))


@contextlib.contextmanager
def device(device: Device) -> Iterator[None]:
    outer = current_device()
    set_device(device)
    try:
        yield
    finally:
        set_device(outer)


def synchronize(device: Device = None) -> None:
    """Waits for every stream. A launch's findings fail the test or the program, so this raises nothing for them."""
    runtime.aclrtSynchronizeDevice()


def get_device_name(device: Device = None) -> str:
    name: bytes = runtime.aclrtGetSocName()
    return name.decode()


def get_device_properties(device: Device = None) -> DeviceProperties:
    def attribute(number: int) -> int:
        value = ctypes.c_int64()
        runtime.aclrtGetDeviceInfo(index_of(device), number, ctypes.byref(value))
        return value.value

    counts = map(attribute, (CUBE_CORE_NUM, VECTOR_CORE_NUM, L2_CACHE_SIZE))
    return DeviceProperties(get_device_name(), mem_get_info()[1], *counts)


def mem_get_info(device: Device = None) -> tuple[int, int]:
    """Returns the free bytes and all the bytes of the device's memory, which is the host's."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    runtime.aclrtGetMemInfo(HBM_MEM, ctypes.byref(free), ctypes.byref(total))
    return free.value, total.value


def memory_allocated(device: Device = None) -> int:
    free, total = mem_get_info()
    return total - free


memory_reserved = memory_allocated


def empty_cache() -> None:
    """No freed memory is cached. As on a board, the call waits for the device."""
    synchronize()


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(f"ptosim's torch.npu lacks {name}")
