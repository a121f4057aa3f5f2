"""Streams and events. PyTorch knows a stream by its ACL handle, which is the id of a torch.Stream."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any, Union

import torch

from torch_npu._backend import runtime

__all__ = ["Event", "Stream", "StreamContext", "current_stream", "default_stream", "set_stream", "stream"]

Device = Union[torch.device, str, int, None]
DEVICE_TYPE = torch.Stream("npu").device_type


def index_of(device: Device) -> int:
    index = device
    if isinstance(device, (str, torch.device)):
        if torch.device(device).type != "npu":
            raise ValueError(f"Expected a npu device, but got: {device}")
        index = torch.device(device).index
    if isinstance(index, int) and index >= 0:
        return index
    current = ctypes.c_int32()
    runtime.aclrtGetDevice(ctypes.byref(current))
    return current.value


class Stream(torch.Stream):
    def __new__(cls, device: Device = None, priority: int = 0, stream_id: int | None = None) -> Stream:
        index = index_of(device)
        if stream_id is None:
            stream_id = torch.Stream(torch.device("npu", index)).stream_id
        created: Stream = super().__new__(cls, stream_id=stream_id, device_index=index, device_type=DEVICE_TYPE)
        return created

    def __init__(self, *args: object, **kwargs: object) -> None:
        """__new__ has done the work."""

    @property
    def npu_stream(self) -> int:
        return int(self.stream_id)

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.npu_stream)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        event.wait(self)

    def wait_stream(self, stream: Any) -> None:
        event = Event()
        event.record(stream)
        event.wait(self)


def current_stream(device: Device = None) -> Stream:
    return Stream(device, stream_id=torch.ops.ptosim.current_stream())


def default_stream(device: Device = None) -> Stream:
    return Stream(device, stream_id=torch.ops.ptosim.default_stream())


def set_stream(stream: Any) -> None:
    if stream is not None:
        torch.ops.ptosim.set_stream(stream.stream_id)


@contextlib.contextmanager
def stream(stream: Any) -> Iterator[None]:
    outer = current_stream()
    set_stream(stream)
    try:
        yield
    finally:
        set_stream(outer)


StreamContext = stream


def handle_of(stream: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p((current_stream() if stream is None else stream).stream_id)


class Event:
    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self._destroy = runtime.aclrtDestroyEvent
        self._is_timed = enable_timing
        self._is_recorded = False
        runtime.aclrtCreateEvent(ctypes.byref(self._as_parameter_))

    def __del__(self) -> None:
        self._destroy(self._as_parameter_)

    @property
    def npu_event(self) -> int | None:
        return self._as_parameter_.value

    def record(self, stream: Any = None) -> None:
        runtime.aclrtRecordEvent(self, handle_of(stream))
        self._is_recorded = True

    def wait(self, stream: Any = None) -> None:
        runtime.aclrtStreamWaitEvent(handle_of(stream), self)

    def synchronize(self) -> None:
        runtime.aclrtSynchronizeEvent(self)

    def query(self) -> bool:
        """The work has always finished, and the program may rely on that as on a wait."""
        self.synchronize()
        return True

    def elapsed_time(self, end_event: Event) -> float:
        """Returns the simulated time of the launches between the two events, in milliseconds."""
        if not (self._is_recorded and end_event._is_recorded and self._is_timed and end_event._is_timed):
            raise RuntimeError("Both events must be created with enable_timing=True, and recorded.")
        end_event.synchronize()
        milliseconds = ctypes.c_float()
        runtime.aclrtEventElapsedTime(ctypes.byref(milliseconds), self, end_event)
        return milliseconds.value
