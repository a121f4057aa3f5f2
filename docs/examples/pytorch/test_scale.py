"""Tests of scale.cpp, written as for a machine with a board. Without one, run: ptosim exec pytest"""

import ctypes
import subprocess
from pathlib import Path

import pytest
import torch
import torch_npu  # noqa: F401


@pytest.fixture(scope="session")
def scale(tmp_path_factory):
    source = Path(__file__).with_name("scale.cpp")
    library = tmp_path_factory.mktemp("build") / "scale.so"
    flags = ["-xcce", "-O2", "-std=c++17", "-fPIC", "-shared", "--cce-aicore-arch=dav-c220-vec"]
    subprocess.run(["bisheng", *flags, source, "-o", library], check=True)
    call_scale = ctypes.CDLL(library).call_scale
    call_scale.argtypes = [ctypes.c_uint32, *[ctypes.c_void_p] * 3, ctypes.c_float, ctypes.c_int64]

    def launch(x, factor):
        y = torch.empty_like(x)
        blocks = torch.npu.get_device_properties(x.device).vector_core_num
        call_scale(blocks, torch.npu.current_stream()._as_parameter_, x.data_ptr(), y.data_ptr(), factor, len(x))
        return y

    return launch


@pytest.mark.parametrize("rows", [1, 48, 1000])
def test_scale(scale, rows):
    x = torch.randn(rows, 256, device="npu")
    torch.testing.assert_close(scale(x, 2.5), x * 2.5)
