"""The part of torch_npu's extension module that projects call directly."""

from torch_npu import npu


def _npu_getCurrentRawStream(device: int) -> int:
    return npu.current_stream(device).npu_stream
