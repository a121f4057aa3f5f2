"""Runs and checks PTO kernels, with NumPy arrays in and out."""

from ._calls import check, golden, run
from ._errors import CheckFailed, Error, InputError, KernelError
from ._findings import Finding, Location, Note
from ._results import Outputs, Result
from .lib._core import version as __version__

__all__ = [
    "CheckFailed",
    "Error",
    "Finding",
    "InputError",
    "KernelError",
    "Location",
    "Note",
    "Outputs",
    "Result",
    "__version__",
    "check",
    "golden",
    "run",
]

# Tracebacks name an exception by its module.
for _exception in (CheckFailed, Error, InputError, KernelError):
    _exception.__module__ = __name__
